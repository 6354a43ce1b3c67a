vk_sources += files(
  'cache.c',
  'pipeline.c',
  'state.c',
)
