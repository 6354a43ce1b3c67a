subdir('module')
subdir('numbers')
subdir('memory')
subdir('flow')
subdir('stage')
subdir('checks')

core_sources += files(
  'parser.c',
  'reflect.c',
  'spirv.c',
  'values.c',
)
