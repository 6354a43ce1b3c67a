core_sources += files(
  'atomic.c',
  'integer.c',
  'math.c',
  'subgroup.c',
)
