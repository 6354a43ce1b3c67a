# OpenCL kernels and scoria-shader. The kernels are compiled as users compile theirs, and held to MPFR and PoCL.

kernel_environment = environment({'POCL_CACHE_DIR': meson.current_build_dir() / 'pocl-cache', 'SCORIA_CACHE': 'off'})
kernel_environment.prepend('PYTHONPATH', meson.project_source_root() / 'bench/kernels',
                           meson.project_source_root() / 'tests/project')

kernel_tests = {
  'test_language': [],
  'test_opencl_std': [spirv_grammar_dir / 'extinst.opencl.std.100.grammar.json'],
  'test_realistic': [],
  'test_tool': [glslang.full_path()],
}
foreach name, arguments : kernel_tests
  command = [files(name + '.py'), meson.project_build_root(), arguments]
  test(name, python, args: meson.is_cross_build() ? [skipped, 'the build is for another machine'] : command,
       env: kernel_environment, depends: shader_tool_files, suite: 'kernels', kwargs: test_defaults)
endforeach
