core_sources += files(
  'access.c',
  'dispatch.c',
  'image.c',
  'view.c',
)
