features_page = executable('features', 'features.c', dependencies: vk)
