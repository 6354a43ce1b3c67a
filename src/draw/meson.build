core_sources += files(
  'assembly.c',
  'draw.c',
  'geometry_stage.c',
  'mesh_stage.c',
  'output.c',
  'pipeline.c',
  'tess_stage.c',
  'tessellator.c',
  'vertex_stage.c',
)
isa_sources += files(
  'indices.c',
)
