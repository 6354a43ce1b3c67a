vk_sources += files(
  'external_sync.c',
  'queue.c',
  'sync.c',
  'wait.c',
  'watchdog.c',
)
