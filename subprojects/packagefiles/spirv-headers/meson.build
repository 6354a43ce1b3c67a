project('spirv-headers')

root = meson.current_source_dir()
