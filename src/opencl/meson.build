# A library of its own, which the driver does not link.
opencl_sources = files('opencl.c')
opencl_headers = []  # Generated.
subdir('precise')
subdir('kernel')
subdir('std')

opencl_library = static_library('scoria_opencl', opencl_sources, opencl_headers, dependencies: core,
                                gnu_symbol_visibility: 'hidden')
opencl = declare_dependency(link_with: opencl_library, dependencies: core)
