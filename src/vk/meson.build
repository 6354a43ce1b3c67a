vk_generated = custom_target('vk_tables', input: ['generate.py', vk_xml, 'supported.txt'],
                             output: ['vk_entry_points.h', 'vk_tables.h', 'vk_tables.c'],
                             command: [python, '@INPUT@', '@OUTDIR@'])
compiler_digest = custom_target('compiler_digest', input: 'compiler_digest.py', output: 'compiler_digest.h',
                                depfile: 'compiler_digest.d',
                                command: [python, '@INPUT@', meson.project_source_root() / 'src', '@OUTPUT@', '@DEPFILE@'])
vk_headers = [vk_generated[0], vk_generated[1], compiler_digest]

# Also for the macros that supported.txt names.
vk_args = ['-DSCORIA_VERSION_NUMBERS=' + meson.project_version().replace('.', ',')]

vk_sources += vk_generated[2]
vk_sources += files('capabilities.c', 'object.c')

libdrm = dependency('libdrm', required: get_option('libdrm'))
if libdrm.found()
  vk_args += '-DSCORIA_DRM'
  vk_dependencies += libdrm.partial_dependency(compile_args: true)
endif

subdir('device')
subdir('resource')
subdir('descriptor')
subdir('pipeline')
subdir('command')
subdir('queue')
subdir('wsi')
