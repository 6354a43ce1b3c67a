opencl_sources += files(
  'integer.c',
  'math.c',
  'memory.c',
  'vector.c',
)
