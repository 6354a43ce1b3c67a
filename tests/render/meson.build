# Ordinary Vulkan programs: they reach the driver through the loader, under the validation layer.
render_tests = {
  'basics': files(
    'basics.c',
  ),
  'sharing': files(
    'sharing/memory.c',
    'sharing/sync.c',
  ),
  'api': files(
    'api/cache.c',
    'api/debugging.c',
    'api/descriptors.c',
    'api/device.c',
    'api/guest.c',
    'api/lifetime.c',
    'api/limits.c',
    'api/maintenance.c',
    'api/memory.c',
    'api/passes.c',
    'api/questions.c',
    'api/support.c',
    'api/sync.c',
  ),
  'binding': files(
    'api/support.c',
    'binding/buffers.c',
    'binding/heaps.c',
    'binding/mutable.c',
    'binding/sizes.c',
    'binding/support.c',
  ),
  'shaders': files(
    'shaders/aggregates.c',
    'shaders/amd.c',
    'shaders/built_in_functions.c',
    'shaders/calls.c',
    'shaders/cooperative.c',
    'shaders/extensions.c',
    'shaders/fragments.c',
    'shaders/language.c',
    'shaders/ranges.c',
    'shaders/reports.c',
    'shaders/support.c',
  ),
  'geometry': files(
    'geometry/amplify.c',
    'geometry/capture.c',
    'geometry/dispatch.c',
    'geometry/limits.c',
    'geometry/meshes.c',
    'geometry/queries.c',
    'geometry/vertex.c',
  ),
  'raster': files(
    'raster/advanced_blending.c',
    'raster/blending.c',
    'raster/conservative.c',
    'raster/coverage.c',
    'raster/depth.c',
    'raster/interpolation.c',
    'raster/lines.c',
    'raster/model.c',
    'raster/multisample.c',
    'raster/ordering.c',
    'raster/passes.c',
    'raster/rates.c',
    'raster/reads.c',
    'raster/samples.c',
  ),
  'state': files(
    'state/binaries.c',
    'state/commands.c',
    'state/generated.c',
    'state/rows.c',
    'state/scene.c',
    'state/setters.c',
    'state/values.c',
  ),
  'formats': files(
    'formats/astc.c',
    'formats/blit.c',
    'formats/copy.c',
    'formats/indirect_copy.c',
  ),
  'sampling': files(
    'sampling/access.c',
    'sampling/cubes.c',
    'sampling/filtering.c',
    'sampling/layouts.c',
    'sampling/model.c',
    'sampling/views.c',
    'sampling/ycbcr.c',
  ),
  'sparse': files(
    'sparse/buffers.c',
    'sparse/images.c',
    'sparse/support.c',
  ),
  'rays': files(
    'rays/pipelines.c',
    'rays/queries.c',
    'rays/structures.c',
    'rays/support.c',
  ),
  'tiers': files(
    'tiers/corpus.c',
    'tiers/variants.c',
  ),
}

foreach name, sources : render_tests
  if sources.length() > 0
    program = executable('render_' + name, sources, dependencies: gpu_harness)
    test(name, program, suite: 'render', kwargs: test_defaults)
  endif
endforeach
