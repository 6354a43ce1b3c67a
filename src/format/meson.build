core_headers += [
  custom_target('format_table', input: ['generate_table.py', vk_xml], output: 'table.inc',
                command: [python, '@INPUT@', '@OUTPUT@']),
  custom_target('astc_tables', input: 'generate_astc_tables.py', output: 'astc_tables.inc',
                command: [python, '@INPUT@', '@OUTPUT@']),
]

core_sources += files(
  'astc.c',
  'block_cache.c',
  'bptc.c',
  'decode.c',
  'etc.c',
  'features.c',
  'format.c',
  'layout.c',
  'rect.c',
)
isa_sources += files('block_look_up.c')
