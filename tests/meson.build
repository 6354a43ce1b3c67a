tests_include = include_directories('.')
# Each test has a time limit of its own, in the harness.
test_defaults = {'protocol': 'tap', 'timeout': 0}
manifest_path = meson.project_build_root() / 'scoria_icd.json'
# Stands in for what cannot run here: test(NAME, python, args: [skipped, REASON], ...).
skipped = files('project/tap.py')

# What a test needs to open a Wayland window.
wayland_client = dependency('', required: false)
scanner = find_program('wayland-scanner', required: false)
protocols = dependency('wayland-protocols', required: false)
if wayland.found() and scanner.found() and protocols.found()
  xdg_shell = protocols.get_variable('pkgdatadir') / 'stable/xdg-shell/xdg-shell.xml'
  wayland_client = declare_dependency(dependencies: wayland, sources: [
    custom_target(output: 'xdg-shell.h', command: [scanner, 'client-header', xdg_shell, '@OUTPUT@']),
    custom_target(output: 'xdg-shell.c', command: [scanner, 'private-code', xdg_shell, '@OUTPUT@']),
  ])
endif

subdir('harness')
subdir('unit')
subdir('render')
subdir('window')
subdir('stress')
subdir('project')
subdir('fuzz')
subdir('kernels')
