vk_sources += files(
  'border_color.c',
  'buffer.c',
  'drm_modifier.c',
  'external_memory.c',
  'image.c',
  'image_view.c',
  'memory.c',
  'sampler.c',
  'shared_memory.c',
  'sparse.c',
  'sparse_image.c',
  'structure.c',
)
