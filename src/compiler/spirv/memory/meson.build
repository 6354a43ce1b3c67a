core_sources += files(
  'atomics.c',
  'descriptors.c',
  'images.c',
  'memory.c',
  'pointers.c',
  'variables.c',
)
