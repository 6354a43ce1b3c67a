tests_include = include_directories('.')
# Each test has a time limit of its own, in the harness.
test_defaults = {'protocol': 'tap', 'timeout': 0}
manifest_path = meson.project_build_root() / 'scoria_icd.json'

subdir('harness')
subdir('unit')
subdir('render')
subdir('window')
subdir('stress')
subdir('project')
subdir('fuzz')
subdir('kernels')
