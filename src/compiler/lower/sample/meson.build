core_sources += files(
  'cube.c',
  'filter.c',
  'lod.c',
  'packed.c',
  'sample.c',
  'wrap.c',
  'ycbcr.c',
)
