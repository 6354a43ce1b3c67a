exports = meson.current_source_dir() / 'exports.map'
driver_name = 'libvulkan_scoria.so'

driver = shared_library('vulkan_scoria', 'icd.c', dependencies: vk, gnu_symbol_visibility: 'hidden',
                        link_args: ['-Wl,--version-script=' + exports, '-Wl,-Bsymbolic'], link_depends: exports,
                        install: true, install_dir: driver_dir)
driver_files = [driver]  # The driver finds the others in its own folder.
if jit_module.found()
  driver_files += custom_target('driver_jit_module', kwargs: link_to_jit_module)
endif

api_version = '1.4.' + cc.get_define('VK_HEADER_VERSION', prefix: '#include <vulkan/vulkan_core.h>',
                                     dependencies: khronos_headers)

configure_file(input: 'manifest.json.in', output: 'scoria_icd.@0@.json'.format(host_machine.cpu_family()),
               configuration: {'library_path': get_option('prefix') / driver_dir / driver_name,
                               'api_version': api_version},
               install: true, install_dir: get_option('datadir') / 'vulkan/icd.d')
configure_file(input: 'manifest.json.in', output: 'scoria_icd.json',
               configuration: {'library_path': './' + driver_name, 'api_version': api_version},
               install: true, install_dir: driver_dir)
uninstalled_manifest = configure_file(input: 'manifest.json.in', output: 'uninstalled.json',
                                      configuration: {'library_path': './icd' / driver_name, 'api_version': api_version})
