core_sources += files(
  'descriptor.c',
  'heaps.c',
  'sets.c',
)
