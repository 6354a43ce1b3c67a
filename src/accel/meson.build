core_sources += files('build.c', 'copy.c', 'fit.c', 'primitives.c', 'split.c')
isa_sources += files('traverse.c')
