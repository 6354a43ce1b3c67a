core_sources += files(
  'advanced_blend.c',
  'blend.c',
  'coarse.c',
  'depth.c',
  'fragment.c',
  'interpolate.c',
  'lanes.c',
  'resolve.c',
)
