# One program for each room, linked with the driver's code below src/vk/.
unit_tests = {
  'util': files(
    'util/util.c',
  ),
  'format': files(
    'format/decode.c',
    'format/layout.c',
    'format/table.c',
  ),
  'ir': files(
    'ir/builder.c',
    'passes/machine.c',
  ),
  'passes': files(
    'passes/machine.c',
    'passes/merged_loads.c',
    'passes/promises.c',
    'passes/random_programs.c',
  ),
  'spirv': files(
    'passes/machine.c',
    'spirv/front_end.c',
  ),
  'lower': files(
    'lower/format.c',
    'lower/math.c',
    'lower/s3tc.c',
    'passes/machine.c',
  ),
  'backends': files(
    'backends/accesses.c',
    'backends/blob.c',
    'backends/loading.c',
    'backends/long_functions.c',
    'backends/operations.c',
    'backends/random_programs.c',
  ),
  'program': files(
    'program/disk_cache.c',
    'program/series.c',
    'program/store.c',
    'program/tiering.c',
  ),
  'setup': files(
    'setup/bins.c',
  ),
  'raster': files(
    'raster/attachments.c',
  ),
  'draw': files(
    'draw/assembly.c',
    'draw/tessellator.c',
  ),
  'exec': files(
    'exec/stream.c',
  ),
}

if jit_module.found()
  custom_target('unit_jit_module', kwargs: link_to_jit_module)
endif

foreach name, sources : unit_tests
  if sources.length() > 0
    program = executable('unit_' + name, sources, dependencies: [harness, core])
    test(name, program, suite: 'unit', kwargs: test_defaults)
  endif
endforeach

if jit_module.found() and host_machine.cpu_family() == 'x86_64'
  disassembler = declare_dependency(
    compile_args: ['-isystem' + llvm_include_dir],
    link_args: run_command(llvm_config, '--ldflags', '--libs', 'x86disassembler', check: true).stdout().split(),
  )
  program = executable('unit_direct', 'direct/encoding.c', dependencies: [harness, core, disassembler])
  test('direct', program, suite: 'unit', kwargs: test_defaults)
endif
