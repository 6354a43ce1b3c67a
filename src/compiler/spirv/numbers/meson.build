core_sources += files(
  'amd.c',
  'arithmetic.c',
  'bits.c',
  'composites.c',
  'conversions.c',
  'cooperative.c',
  'glsl.c',
  'groups.c',
  'linear.c',
)
