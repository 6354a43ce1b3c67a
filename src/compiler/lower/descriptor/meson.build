core_sources += files(
  'descriptor.c',
  'sets.c',
)
