project('scoria', 'c', version: '0.1.0', meson_version: '>=0.61',
        default_options: ['c_std=c17', 'buildtype=release', 'b_ndebug=if-release', 'warning_level=2'])

cc = meson.get_compiler('c')
python = find_program('python3')

# The same bits everywhere: the compiler may not fuse or reorder float operations.
add_project_arguments('-D_GNU_SOURCE', '-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math',
                      '-fno-strict-aliasing',
                      '-Wshadow', '-Wmissing-prototypes', '-Wvla', '-Wno-unused-parameter',
                      '-Wno-missing-field-initializers', '-Wno-psabi',
                      '-DSCORIA_VERSION="@0@"'.format(meson.project_version()), language: 'c')
# The disk cache tells builds apart by this.
add_project_link_arguments('-Wl,--build-id', language: 'c')
# Loop pragmas are hints, and Clang would warn of each one that it cannot follow.
add_project_arguments(cc.get_supported_arguments('-Wno-pass-failed'), language: 'c')

# Khronos's headers come from the option, the system, the folder that scripts/build fills, or else the wraps.
prefixes = [get_option('prefix'), '/usr/local', '/usr', meson.project_source_root() / '.deps/khronos']
if get_option('headers_prefix') != ''
  prefixes = [get_option('headers_prefix')]
endif
headers_prefix = run_command(python, files('tools/find_headers.py'), prefixes, check: false).stdout().strip()
if headers_prefix != ''
  include_dirs = [headers_prefix / 'include']
  vk_xml = headers_prefix / 'share/vulkan/registry/vk.xml'
else
  include_dirs = []
  foreach name : ['vulkan-headers', 'spirv-headers']
    wrap = subproject(name, required: false)
    if not wrap.found()
      error('Scoria needs Vulkan-Headers 1.4.341 or later, with vk.xml, and SPIRV-Headers of the same age. ' +
            'They are not in ' + ', '.join(prefixes) + ', and could not be downloaded. Install them and pass ' +
            '-Dheaders_prefix=PREFIX, or install micromamba and run scripts/build.')
    endif
    include_dirs += wrap.get_variable('root') / 'include'
  endforeach
  vk_xml = subproject('vulkan-headers').get_variable('registry')
endif
spirv_grammar_dir = include_dirs[-1] / 'spirv/unified1'
header_args = []
foreach dir : include_dirs
  header_args += '-isystem' + dir
endforeach
khronos_headers = declare_dependency(compile_args: header_args)

# The tests, the demo and the benchmark are clients of the loader. Khronos's tools beside the headers come first.
tool_dir = headers_prefix != '' ? headers_prefix / 'bin' : ''
library_dirs = headers_prefix != '' and not meson.is_cross_build() ? [headers_prefix / 'lib'] : []
layer_dir = headers_prefix != '' ? headers_prefix / 'share/vulkan/explicit_layer.d' : ''
glslang = find_program(tool_dir / 'glslangValidator', 'glslangValidator', required: get_option('tests'))
spirv_as = find_program(tool_dir / 'spirv-as', 'spirv-as', required: get_option('tests'))
vulkan_loader = cc.find_library('vulkan', dirs: library_dirs, required: get_option('tests'))
png = dependency('libpng', required: get_option('tests'))
have_clients = glslang.found() and spirv_as.found() and vulkan_loader.found() and png.found()

# Programs that stand for a user's own go through the system's loader, however old it is.
system_loader = cc.find_library('vulkan', required: false)
client_dependencies = [khronos_headers, system_loader.found() ? system_loader : vulkan_loader, cc.find_library('m')]
compile_glsl_for = [glslang, '--quiet', '--depfile', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@', '--target-env']
compile_glsl = compile_glsl_for + ['vulkan1.1']
embed_spirv = [python, files('tools/embed_spirv.py')]

if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

subdir('src')
subdir('icd')
custom_target('scoria_icd.json', input: uninstalled_manifest, output: 'scoria_icd.json', depends: driver_files,
              command: ['cp', '@INPUT@', '@OUTPUT@'], build_by_default: true)
install_data('tools/tsan.supp', 'tools/valgrind.supp', install_dir: get_option('datadir') / 'doc/scoria')
subdir('tools/shader')

# It runs on the manifest in its own folder: this one in a build, and the driver's when it is installed.
executable('scoria-run', 'tools/run/child.c', 'tools/run/main.c', 'tools/run/support.c', 'tools/run/traces.c',
           dependencies: core, install: true, install_dir: driver_dir)
up_from_bindir = []
foreach folder : get_option('bindir').split('/')
  up_from_bindir += '..'
endforeach
foreach name : ['scoria-run', 'scoria-shader']
  install_symlink(name, install_dir: get_option('bindir'), pointing_to: '/'.join(up_from_bindir) / driver_dir / name)
endforeach

if have_clients
  subdir('bench')
  subdir('tools/demo')
  subdir('tools/features')
  subdir('tests')
endif
