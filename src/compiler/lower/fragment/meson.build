core_sources += files(
  'blend.c',
  'depth.c',
  'fragment.c',
  'interpolate.c',
  'lanes.c',
  'resolve.c',
)
