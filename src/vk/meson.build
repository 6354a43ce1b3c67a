vk_generated = custom_target('vk_tables', input: ['generate.py', vk_xml, 'supported.txt'],
                             output: ['vk_entry_points.h', 'vk_tables.h', 'vk_tables.c'],
                             command: [python, '@INPUT@', '@OUTDIR@'])
vk_headers = [vk_generated[0], vk_generated[1]]
vk_args = []  # The macros that supported.txt names.

vk_sources += vk_generated[2]
