vk_sources += files(
  'binary.c',
  'cache.c',
  'pipeline.c',
  'pipeline_binary.c',
  'ray_pipeline.c',
  'shader_object.c',
  'stage.c',
  'state.c',
)
