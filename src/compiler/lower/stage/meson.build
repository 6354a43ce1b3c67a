core_sources += files(
  'compute.c',
  'geometry.c',
  'mesh.c',
  'rays.c',
  'tess.c',
  'vertex.c',
  'vertex_io.c',
)
