core_sources += files('recipe.c')
