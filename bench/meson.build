bench_modules = []
foreach name : [
  'bindless.frag', 'underflow.frag',
  'blur.frag', 'color.frag', 'color.vert', 'filter.comp', 'fullscreen.vert', 'gbuffer.frag', 'histogram.comp',
  'lighting.frag', 'lit.frag', 'matmul.comp', 'nbody.comp', 'object.vert', 'pbr.frag', 'raymarch.frag', 'shadow.vert',
  'sprite.frag', 'sprite.geom', 'sprite.vert', 'step.comp', 'terrain.frag', 'terrain.tesc', 'terrain.tese',
  'terrain.vert', 'texture.frag', 'tonemap.frag', 'ui.frag', 'ui.vert', 'unit.comp', 'unit.frag', 'unit.vert',
  'unit_texture.frag',
  'aniso.frag', 'bloom.frag', 'bvh.comp', 'foliage.frag', 'foliage.vert', 'lines.vert', 'oit_gather.frag',
  'oit_resolve.frag', 'particle.frag', 'particle.vert', 'path.vert', 'probes.frag', 'quantized.comp', 'skinned.frag',
  'skinned.vert', 'sort.comp', 'uber.frag',
]
  bench_modules += custom_target(input: 'shaders' / name, output: name + '.spv', depfile: name + '.d',
                                 command: compile_glsl)
endforeach
foreach name : [
  'cast.comp', 'cooperative.comp', 'meshlet.frag', 'meshlet.mesh', 'meshlet.task', 'path.rchit', 'path.rgen',
  'path.rmiss', 'shadowed.frag', 'sparse.frag', 'view.comp',
]
  bench_modules += custom_target(input: 'shaders' / name, output: name + '.spv', depfile: name + '.d',
                                 command: compile_glsl_for + ['vulkan1.3'])
endforeach
bench_shaders = custom_target(input: bench_modules, output: ['shaders.c', 'shaders.h'],
                              command: [embed_spirv, 'pipeline.h', 'Shader', '@OUTPUT@', '@INPUT@'])

# The layer over Vulkan, the procedural content and the shaders. The demo uses them too.
bench_include = include_directories('.', 'src')
bench_sources = files(
  'src/bench.c',
  'src/blocks.c',
  'src/gpu.c',
  'src/meshes.c',
  'src/objects.c',
  'src/pipeline.c',
  'src/resource.c',
  'src/structures.c',
  'src/textures.c',
  'src/world.c',
)
bench_kit = declare_dependency(
  link_with: static_library('bench_kit', bench_sources, bench_shaders, include_directories: bench_include,
                            dependencies: [client_dependencies, png]),
  sources: bench_shaders[1],
  include_directories: bench_include,
  dependencies: [client_dependencies, png],
)

bench_scenes = files(
  'scenes/compute.c',
  'scenes/deferred.c',
  'scenes/draws.c',
  'scenes/engine_2d.c',
  'scenes/engine_3d.c',
  'scenes/engine_compute.c',
  'scenes/fill.c',
  'scenes/forward.c',
  'scenes/geom.c',
  'scenes/latency.c',
  'scenes/meshlets.c',
  'scenes/pipelines.c',
  'scenes/raymarch.c',
  'scenes/rays.c',
  'scenes/sparse.c',
  'scenes/tess.c',
  'scenes/transfer.c',
  'scenes/ui.c',
  'scenes/underflow.c',
)
vkbench = executable('vkbench', 'src/main.c', bench_scenes, dependencies: bench_kit)
embree = cc.find_library('embree3', has_headers: 'embree3/rtcore.h', required: false)
if embree.found()
  executable('vkrays', 'src/vkrays.c', dependencies: [bench_kit, embree, dependency('threads')])
endif
executable('outdiff', 'src/outdiff.c', dependencies: [png, cc.find_library('m')])
