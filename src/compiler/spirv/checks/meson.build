core_sources += files(
  'checks.c',
  'operands.c',
  'report.c',
  'sharing.c',
)
