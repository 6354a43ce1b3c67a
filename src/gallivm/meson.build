llvm_static = get_option('llvm_static')
llvm_target = host_machine.cpu_family() == 'x86_64' ? 'x86' : host_machine.cpu_family()
llvm = dependency('llvm', version: '>=19', method: 'config-tool', static: llvm_static, include_type: 'system',
                  modules: ['core', 'analysis', 'passes', llvm_target + 'codegen'], required: get_option('jit'))

# The driver looks for the module next to itself. Each build folder with a driver or a program that runs shaders
# gets a link to it: custom_target(NAME, kwargs: link_to_jit_module).
jit_module = llvm
if llvm.found()
  jit_link_args = ['-Wl,--no-undefined', '-Wl,--gc-sections', '-Wl,--exclude-libs,ALL', '-Wl,--as-needed']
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
    gnu_symbol_visibility: 'hidden', link_args: get_option('b_sanitize') == 'none' ? jit_link_args : [],
    install: true,
  )
  link_to_jit_module = {
    'input': jit_module,
    'output': '@PLAINNAME@',
    'command': ['ln', '-sfr', '@INPUT@', '@OUTPUT@'],
    'build_by_default': true,
  }
endif
