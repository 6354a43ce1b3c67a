core_sources += files(
  'carriers.c',
  'walk.c',
)
