# Meson's own LLVM dependency would need a C++ compiler, which the C API does not.
llvm_config = find_program(get_option('llvm_config'), version: '>=19', required: get_option('jit'))
jit_module = llvm_config
driver_dir = get_option('libdir') / 'scoria'
llvm_static = true

if llvm_config.found()
  llvm_include_dir = run_command(llvm_config, '--includedir', check: true).stdout().strip()
  llvm_library_dir = run_command(llvm_config, '--libdir', check: true).stdout().strip()
  llvm_parts = ['analysis', 'passes', host_machine.cpu_family() == 'x86_64' ? 'x86codegen' : 'aarch64codegen']

  # Linked in, LLVM loads sooner, takes less memory, and needs no namespace to be hidden from the host.
  llvm_archives = run_command(llvm_config, '--link-static', '--libs', llvm_parts, check: false)
  llvm_static = get_option('llvm_static') and llvm_archives.returncode() == 0
  llvm_needs = []
  foreach name : llvm_static ? ['stdc++', 'z', 'zstd'] : []
    llvm_needs += '-l:lib@0@.a'.format(name)
    llvm_static = llvm_static and cc.links('int main(void) { return 0; }', args: llvm_needs[-1], name: llvm_needs[-1])
  endforeach

  if llvm_static
    llvm_libraries = llvm_archives.stdout().split() + llvm_needs + [
      '-lm', '-ldl', '-lrt', '-static-libgcc', '-Wl,--gc-sections', '-Wl,--exclude-libs,ALL',
      '-Wl,--wrap=__cxa_atexit',
    ]
  else
    llvm_libraries = run_command(llvm_config, '--link-shared', '--libs', llvm_parts, check: true).stdout().split()
    llvm_libraries += '-l:libstdc++.so.6'
  endif
endif

# The module and the code that opens it both need to know.
core_headers += configure_file(output: 'linkage.h', configuration: {'GALLIVM_STATIC_LLVM': llvm_static.to_int()})

if llvm_config.found()
  llvm = declare_dependency(compile_args: ['-isystem' + llvm_include_dir],
                            link_args: ['-L' + llvm_library_dir] + llvm_libraries)

  jit_module = shared_module(
    'scoria_jit',
    files(
      'access.c',
      'arith.c',
      'atomic.c',
      'flow.c',
      'function.c',
      'lanes.c',
      'link.c',
      'load.c',
      'module.c',
      'packed.c',
      'slice_loop.c',
      'soa.c',
      'stages.c',
      'store.c',
    ),
    soa_sources,
    include_directories: src_include, dependencies: [llvm, dependency('threads')],
    gnu_symbol_visibility: 'hidden', install: true, install_dir: driver_dir,
  )

  # The driver looks for the module next to itself, so each build folder with a driver or a program that runs shaders
  # gets a link to it: custom_target(NAME, kwargs: link_to_jit_module).
  link_to_jit_module = {
    'input': jit_module,
    'output': '@PLAINNAME@',
    'command': ['ln', '-sfr', '@INPUT@', '@OUTPUT@'],
    'build_by_default': true,
  }
endif
