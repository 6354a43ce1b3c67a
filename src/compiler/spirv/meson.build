subdir('module')
subdir('numbers')
subdir('memory')
subdir('stage')
subdir('checks')

core_sources += files(
  'flow.c',
  'parser.c',
  'reflect.c',
  'spirv.c',
  'values.c',
)
