# It prints "Glslang Version: GENERATOR:RELEASE".
glslang_release = run_command(glslang, '--version', check: true).stdout().split('\n')[0].split(':')[-1].strip()
test_args = [
  '-DTEST_BUILD_DIR="@0@"'.format(meson.project_build_root()),
  '-DTEST_SOURCE_DIR="@0@"'.format(meson.project_source_root()),
  '-DTEST_GLSLANG="@0@"'.format(glslang.full_path()),
  '-DTEST_SPIRV_AS="@0@"'.format(spirv_as.full_path()),
  '-DTEST_LAYER_DIR="@0@"'.format(layer_dir),
  '-DTEST_TOOLS_ARE_OLD=@0@'.format(glslang_release.version_compare('<16') ? 1 : 0),
  '-DTEST_HAS_DRM=@0@'.format(libdrm.found() ? 1 : 0),
  '-DTEST_IS_EMULATED=@0@'.format(meson.is_cross_build() ? 1 : 0),
  '-DTEST_HAS_DIRECT=@0@'.format(host_machine.cpu_family() == 'x86_64' ? 1 : 0),
  '-DTEST_HAS_JIT=@0@'.format(jit_module.found() ? 1 : 0),
]

harness_base = declare_dependency(compile_args: test_args, include_directories: [tests_include, src_include],
                                  dependencies: [khronos_headers, dependency('threads'), cc.find_library('m')])
harness = declare_dependency(
  link_with: static_library('harness', 'main.c', 'sandbox.c', 'shader.c', 'test.c', dependencies: harness_base),
  dependencies: harness_base,
)

harness_tables = custom_target(output: 'harness_tables.h', command: [python, files('tables.py'), vk_xml, '@OUTPUT@'])
gpu_harness = declare_dependency(
  link_with: static_library('gpu_harness', 'draw.c', 'gpu.c', 'inputs.c', 'resource.c', 'target.c', harness_tables,
                            dependencies: [harness_base, png]),
  dependencies: [harness, vulkan_loader, png],
)
