window_sources = files('headless.c', 'window.c')
window_dependencies = [gpu_harness]

if xlib.found()
  window_sources += files('x11.c')
  window_dependencies += [xcb, xlib, dependency('x11')]
endif

if wayland_client.found()
  window_sources += files('wayland.c')
  window_dependencies += wayland_client
endif

test('window', executable('window', window_sources, dependencies: window_dependencies), suite: 'render',
     kwargs: test_defaults)
