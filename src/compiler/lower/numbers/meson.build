core_sources += files(
  'integer.c',
  'math.c',
  'subgroup.c',
)
