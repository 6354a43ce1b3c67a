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
vk_sources += files(
  'buffer.c',
  'checks.c',
  'capabilities.c',
  'cmd_draw.c',
  'cmd_rendering.c',
  'cmd_resources.c',
  'cmd_state.c',
  'cmd_transfer.c',
  'command_buffer.c',
  'debug_utils.c',
  'descriptor_layout.c',
  'descriptor_pool.c',
  'descriptor_update.c',
  'device.c',
  'drm_modifier.c',
  'event.c',
  'external_memory.c',
  'external_sync.c',
  'format_query.c',
  'image.c',
  'image_view.c',
  'instance.c',
  'memory.c',
  'object.c',
  'older_commands.c',
  'physical_device.c',
  'pipeline.c',
  'pipeline_cache.c',
  'pipeline_state.c',
  'private_data.c',
  'properties.c',
  'query.c',
  'queue.c',
  'render_pass.c',
  'sampler.c',
  'shared_memory.c',
  'sparse.c',
  'sync.c',
  'wait.c',
  'watchdog.c',
)

libdrm = dependency('libdrm', required: get_option('libdrm'))
if libdrm.found()
  vk_args += '-DSCORIA_DRM'
  vk_dependencies += libdrm.partial_dependency(compile_args: true)
endif

subdir('wsi')
