core_sources += files(
  'build.c',
  'context.c',
  'image.c',
  'routine.c',
  'shader.c',
  'tiering.c',
  'worker.c',
)
