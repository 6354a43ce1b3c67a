core_sources += files(
  'blit.c',
  'format.c',
  'holes.c',
  'memory.c',
  's3tc.c',
)
