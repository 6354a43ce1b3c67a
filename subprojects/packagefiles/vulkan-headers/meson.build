project('vulkan-headers')

root = meson.current_source_dir()
registry = files('registry/vk.xml')[0]
