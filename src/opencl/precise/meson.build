core_headers += custom_target('precise_constants', input: 'generate_constants.py',
                              output: 'precise_constants.h', command: [python, '@INPUT@', '@OUTPUT@'])
core_sources += files(
  'exp.c',
  'pair.c',
  'special.c',
  'trig.c',
)
