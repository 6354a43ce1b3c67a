core_sources += files(
  'capabilities.c',
  'constants.c',
  'decorations.c',
  'modes.c',
  'module.c',
  'types.c',
)
