opencl_headers += custom_target('precise_constants', input: 'generate_constants.py',
                              output: 'precise_constants.h', command: [python, '@INPUT@', '@OUTPUT@'])
opencl_sources += files(
  'exp.c',
  'pair.c',
  'special.c',
  'trig.c',
)
