core_sources += files('descriptor.c')
