stress_modules = []
foreach name : [
  'array.comp', 'array_calls.comp', 'colour.frag', 'coordinates.frag', 'cover.vert', 'dots.vert', 'dual_source.frag',
  'explicit.frag', 'explicit.vert', 'fetch.vert', 'hash.comp', 'increment.frag', 'long.comp', 'loop.comp', 'loop.frag',
  'nested.comp', 'null_array.comp', 'position.vert', 'probe_buffer.comp', 'probe_image.comp', 'probe_private.comp',
  'probe_shared.comp', 'scene.frag', 'scene.vert', 'sine.comp', 'solid.frag', 'sweep.comp', 'unwritten.frag',
]
  stress_modules += custom_target(input: 'shaders' / name, output: name + '.spv', depfile: name + '.d',
                                  command: compile_glsl)
endforeach
stress_modules += custom_target(input: 'shaders/switch_order.comp.spvasm', output: 'switch_order.comp.spv',
                                command: [spirv_as, '--target-env', 'vulkan1.1', '-o', '@OUTPUT@', '@INPUT@'])
stress_shaders = custom_target(input: stress_modules, output: ['shaders.c', 'shaders.h'],
                               command: [embed_spirv, 'gpu.h', 'Spirv', '@OUTPUT@', '@INPUT@'])

stress_sources = files(
  'src/checks/allocator.c',
  'src/checks/attachments.c',
  'src/checks/bad_spirv.c',
  'src/checks/big_shaders.c',
  'src/checks/cache.c',
  'src/checks/driver_threads.c',
  'src/checks/endless.c',
  'src/checks/geometry.c',
  'src/checks/growth.c',
  'src/checks/host.c',
  'src/checks/lifetime.c',
  'src/checks/repeat.c',
  'src/checks/robust.c',
  'src/checks/shader_rules.c',
  'src/checks/sizes.c',
  'src/checks/state.c',
  'src/checks/stray.c',
  'src/checks/threads.c',
  'src/checks/wayland.c',
  'src/gpu.c',
  'src/guard.c',
  'src/harness.c',
  'src/main.c',
  'src/subpass.c',
  'src/workload.c',
)
vkstress = executable('vkstress', stress_sources, stress_shaders, include_directories: 'src',
                      c_args: wayland_client.found() ? ['-DHAVE_WAYLAND'] : [],
                      dependencies: [client_dependencies, wayland_client, dependency('threads'), cc.find_library('dl')])

# The checks judge time and memory, so nothing else runs beside them.
test('stress', python, args: [files('run'), manifest_path, '--strict', '--tap', '--vkstress', vkstress],
     suite: 'stress', is_parallel: false, kwargs: test_defaults)
