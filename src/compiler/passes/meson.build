core_sources += files(
  'barriers.c',
  'compile.c',
  'dead_code.c',
  'flatten.c',
  'hoist.c',
  'linearize.c',
  'merge_loads.c',
  'optimize.c',
  'shapes.c',
  'unroll.c',
  'window.c',
)
