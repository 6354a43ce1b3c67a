opencl_sources += files(
  'facts.c',
  'flow.c',
  'graph.c',
  'kernel.c',
  'memory.c',
  'numbers.c',
  'objects.c',
  'pointers.c',
)
