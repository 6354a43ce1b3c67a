if not have_clients
  subdir_done()
endif

tests_include = include_directories('.')
# Each test has a time limit of its own, in the harness.
test_defaults = {'protocol': 'tap', 'timeout': 0}

subdir('harness')
subdir('unit')
subdir('render')
