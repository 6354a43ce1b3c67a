window_sources = files('headless.c', 'window.c')
window_dependencies = [gpu_harness]

if xlib.found()
  window_sources += files('x11.c')
  window_dependencies += [xcb, xlib, dependency('x11')]
else
  test('window_x11', python, args: [skipped, 'the build has no Xlib'], suite: 'render', kwargs: test_defaults)
endif

if wayland_client.found()
  window_sources += files('wayland.c')
  window_dependencies += wayland_client
else
  test('window_wayland', python, args: [skipped, 'the build has no Wayland'], suite: 'render', kwargs: test_defaults)
endif

test('window', executable('window', window_sources, dependencies: window_dependencies), suite: 'render',
     kwargs: test_defaults)
