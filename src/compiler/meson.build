subdir('ir')
subdir('passes')
subdir('lower')
subdir('spirv')
