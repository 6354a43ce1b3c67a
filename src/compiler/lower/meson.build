subdir('numbers')
subdir('texel')
subdir('sample')
subdir('image')
subdir('descriptor')
subdir('stage')
subdir('fragment')

core_sources += files(
  'recipe.c',
)
