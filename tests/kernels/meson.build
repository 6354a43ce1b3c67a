# OpenCL kernels and scoria-shader. The kernels are compiled as users compile theirs, and held to MPFR and PoCL.
opencl_clang = find_program('clang-15', required: false)
llvm_spirv = find_program('llvm-spirv-15', required: false)
if not opencl_clang.found() or not llvm_spirv.found() or meson.is_cross_build()
  subdir_done()
endif

kernel_environment = environment({'OPENCL_CLANG': opencl_clang.full_path(), 'OPENCL_LLVM_SPIRV': llvm_spirv.full_path(),
                                  'POCL_CACHE_DIR': meson.current_build_dir() / 'pocl-cache', 'SCORIA_CACHE': 'off'})
kernel_environment.prepend('PYTHONPATH', meson.project_source_root() / 'bench/kernels',
                           meson.project_source_root() / 'tests/project')

kernel_tests = {
  'test_language': [],
  'test_opencl_std': [spirv_grammar_dir / 'extinst.opencl.std.100.grammar.json'],
  'test_realistic': [],
  'test_tool': [glslang.full_path()],
}
foreach name, arguments : kernel_tests
  test(name, python, args: [files(name + '.py'), meson.project_build_root(), arguments], env: kernel_environment,
       depends: shader_tool_files, suite: 'kernels', kwargs: test_defaults)
endforeach
