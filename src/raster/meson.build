core_sources += files(
  'attachments.c',
  'cover_conservative.c',
  'draw.c',
  'raster.c',
  'reads.c',
  'tile.c',
)
isa_sources += files(
  'cover.c',
  'cover_large.c',
  'shade.c',
  'waves.c',
)
