core_sources += files(
  'builtins.c',
  'interface.c',
  'stage.c',
)
