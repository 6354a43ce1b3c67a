core_sources += files(
  'blit.c',
  'format.c',
  'memory.c',
)
