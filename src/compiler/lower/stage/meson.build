core_sources += files(
  'compute.c',
  'geometry.c',
  'tess.c',
  'vertex.c',
  'vertex_io.c',
)
