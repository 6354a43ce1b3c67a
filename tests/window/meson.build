window_sources = files('headless.c', 'window.c')
window_dependencies = [gpu_harness]

if xlib.found()
  window_sources += files('x11.c')
  window_dependencies += [xcb, xlib, dependency('x11')]
endif

scanner = find_program('wayland-scanner', required: false)
protocols = dependency('wayland-protocols', required: false)
if wayland.found() and scanner.found() and protocols.found()
  xdg_shell = protocols.get_variable('pkgdatadir') / 'stable/xdg-shell/xdg-shell.xml'
  window_sources += [
    files('wayland.c'),
    custom_target(output: 'xdg-shell.h', command: [scanner, 'client-header', xdg_shell, '@OUTPUT@']),
    custom_target(output: 'xdg-shell.c', command: [scanner, 'private-code', xdg_shell, '@OUTPUT@']),
  ]
  window_dependencies += wayland
endif

test('window', executable('window', window_sources, dependencies: window_dependencies), suite: 'render',
     kwargs: test_defaults)
