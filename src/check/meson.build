core_sources += files(
  'races.c',
  'reports.c',
)
