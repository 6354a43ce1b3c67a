core_sources += files(
  'bins.c',
  'clip.c',
  'conservative.c',
  'line.c',
  'output.c',
  'point.c',
  'polygon.c',
  'rebase.c',
  'sort.c',
  'state.c',
)
isa_sources += files(
  'segments.c',
  'sprites.c',
  'triangles.c',
)
