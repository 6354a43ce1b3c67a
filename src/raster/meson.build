core_sources += files(
  'attachments.c',
  'draw.c',
  'raster.c',
  'tile.c',
)
isa_sources += files(
  'cover.c',
  'cover_large.c',
  'shade.c',
)
