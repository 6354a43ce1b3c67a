vk_sources += files(
  'export.c',
  'layout.c',
  'mapping.c',
  'pool.c',
  'update.c',
)
