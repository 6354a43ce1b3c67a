core_sources += files(
  'atomic.c',
  'integer.c',
  'math.c',
  'matrix.c',
  'subgroup.c',
)
