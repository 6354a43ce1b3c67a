core_sources += files(
  'activity.c',
  'cost.c',
  'dispatch.c',
  'generated.c',
  'graphics.c',
  'indirect_copy.c',
  'query.c',
  'queue.c',
  'stream.c',
  'transfer.c',
  'transfer_blit.c',
)
