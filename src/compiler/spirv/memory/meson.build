core_sources += files(
  'aggregates.c',
  'atomics.c',
  'descriptors.c',
  'images.c',
  'memory.c',
  'pointers.c',
  'survey.c',
  'variables.c',
  'workgroup.c',
)
