core_sources += files(
  'compute.c',
  'geometry.c',
  'mesh.c',
  'tess.c',
  'vertex.c',
  'vertex_io.c',
)
