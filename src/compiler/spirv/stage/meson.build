core_sources += files(
  'builtins.c',
  'interface.c',
  'ray_queries.c',
  'rays.c',
  'stage.c',
)
