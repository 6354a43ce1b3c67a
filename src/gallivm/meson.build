# Meson's own LLVM dependency would need a C++ compiler, which the C API does not.
llvm_config = find_program(get_option('llvm_config'), version: '>=19', required: get_option('jit'))
jit_module = llvm_config
driver_dir = get_option('libdir') / 'scoria'

if llvm_config.found()
  llvm_target = host_machine.cpu_family() == 'x86_64' ? 'x86' : host_machine.cpu_family()
  llvm_linkage = get_option('llvm_static') ? '--link-static' : '--link-shared'
  llvm_include_dir = run_command(llvm_config, '--includedir', check: true).stdout().strip()
  llvm_library_dir = run_command(llvm_config, '--libdir', check: true).stdout().strip()
  llvm_libraries = run_command(llvm_config, llvm_linkage, '--libs', 'analysis', 'passes', llvm_target + 'codegen',
                               check: true).stdout().split()
  if get_option('llvm_static')
    llvm_libraries += ['-l:libstdc++.a', '-l:libz.a', '-l:libzstd.a', '-static-libgcc', '-lm', '-ldl',
                       '-Wl,--gc-sections', '-Wl,--exclude-libs,ALL']
  endif
  llvm = declare_dependency(compile_args: '-isystem' + llvm_include_dir,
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
      'soa.c',
      'store.c',
    ),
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
