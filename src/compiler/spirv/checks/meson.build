core_sources += files(
  'checks.c',
  'report.c',
  'sharing.c',
)
