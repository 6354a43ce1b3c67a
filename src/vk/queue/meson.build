vk_sources += files(
  'bind_sparse.c',
  'external_sync.c',
  'queue.c',
  'sync.c',
  'wait.c',
  'watchdog.c',
)
