core_sources += files(
  'arena.c',
  'cpu.c',
  'half.c',
  'hash.c',
  'holes.c',
  'log.c',
  'options.c',
  'order.c',
  'pool.c',
  'quota.c',
  'thread.c',
  'trace.c',
)
