core_sources += files(
  'calls.c',
  'carriers.c',
  'closure.c',
  'plan.c',
  'walk.c',
)
