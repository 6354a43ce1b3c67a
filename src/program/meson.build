core_sources += files(
  'build.c',
  'context.c',
  'disk_cache.c',
  'dump.c',
  'image.c',
  'jit.c',
  'jit_module.c',
  'routine.c',
  'shader.c',
  'tiering.c',
  'worker.c',
)
