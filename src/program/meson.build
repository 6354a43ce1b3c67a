core_sources += files('image.c')
