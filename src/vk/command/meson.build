vk_sources += files(
  'command_buffer.c',
  'descriptor_buffers.c',
  'draw.c',
  'event.c',
  'indirect_copy.c',
  'older.c',
  'query.c',
  'render_pass.c',
  'rendering.c',
  'resources.c',
  'state.c',
  'transfer.c',
)
