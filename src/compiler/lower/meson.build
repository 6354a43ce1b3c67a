core_sources += files('recipe.c')

core_sources += files(
  'image.c',
  'image_access.c',
  'image_dispatch.c',
  'image_view.c',
  'sample.c',
  'sample_cube.c',
  'sample_filter.c',
  'sample_lod.c',
  'sample_packed.c',
  'sample_wrap.c',
  'sample_ycbcr.c',
)

core_sources += files(
  'compute.c',
  'geometry.c',
  'tess.c',
  'vertex.c',
  'vertex_io.c',
)

core_sources += files(
  'blit.c',
  'format.c',
  'format_memory.c',
  'blend.c',
  'depth.c',
  'fragment.c',
  'fragment_lanes.c',
  'interpolate.c',
  'tile_resolve.c',
)

core_sources += files(
  'integer.c',
  'math.c',
  'subgroup.c',
)

core_headers += custom_target('precise_constants', input: 'generate_precise_constants.py',
                              output: 'precise_constants.h', command: [python, '@INPUT@', '@OUTPUT@'])
core_sources += files(
  'precise_exp.c',
  'precise_pair.c',
  'precise_special.c',
  'precise_trig.c',
)
