vk_sources += files(
  'layout.c',
  'pool.c',
  'update.c',
)
