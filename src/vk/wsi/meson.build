vk_sources += files(
  'frames.c',
  'headless.c',
  'platform.c',
  'present.c',
  'surface.c',
  'swapchain.c',
)

# The libraries are opened on first use, so the build takes only their headers.
xcb = [dependency('xcb', required: get_option('xcb')), dependency('xcb-shm', required: get_option('xcb'))]
have_xcb = xcb[0].found() and xcb[1].found()
xlib = dependency('x11-xcb', required: get_option('xlib').require(have_xcb, error_message: 'xlib needs xcb'))
wayland = dependency('wayland-client', required: get_option('wayland'))

if have_xcb
  vk_sources += files('x11.c')
  vk_args += '-DVK_USE_PLATFORM_XCB_KHR'
endif
if xlib.found()
  vk_args += '-DVK_USE_PLATFORM_XLIB_KHR'
endif
if wayland.found()
  vk_sources += files('wayland.c', 'wayland_outputs.c')
  vk_args += '-DVK_USE_PLATFORM_WAYLAND_KHR'
endif
foreach library : xcb + [xlib, wayland]
  vk_dependencies += library.partial_dependency(compile_args: true)
endforeach
