vk_sources += files(
  'export.c',
  'layout.c',
  'pool.c',
  'update.c',
)
