soa_sources = files('phis.c', 'plan.c')  # The module that holds LLVM has its own copy.
core_sources += soa_sources
