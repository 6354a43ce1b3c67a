project('scoria', 'c', version: '0.1.0', meson_version: '>=1.0',
        default_options: ['c_std=c17', 'buildtype=release', 'b_ndebug=if-release', 'warning_level=2'])

cc = meson.get_compiler('c')
python = find_program('python3')

# The same bits everywhere: the compiler may not fuse or reorder float operations.
add_project_arguments('-D_GNU_SOURCE', '-ffp-contract=off', '-fno-math-errno', '-fno-strict-aliasing',
                      '-Wshadow', '-Wmissing-prototypes', '-Wvla', '-Wno-unused-parameter',
                      '-Wno-missing-field-initializers', '-Wno-psabi',
                      '-DSCORIA_VERSION="@0@"'.format(meson.project_version()), language: 'c')

headers_prefix = get_option('headers_prefix')
khronos_headers = declare_dependency(compile_args: ['-isystem', headers_prefix / 'include'])
vk_xml = headers_prefix / 'share/vulkan/registry/vk.xml'
spirv_grammar_dir = headers_prefix / 'include/spirv/unified1'

# The tests, the demo and the benchmark are clients of the loader. Khronos's tools beside the headers come first.
tool_dir = headers_prefix != '' ? headers_prefix / 'bin' : ''
library_dirs = headers_prefix != '' ? [headers_prefix / 'lib'] : []
layer_dir = headers_prefix != '' ? headers_prefix / 'share/vulkan/explicit_layer.d' : ''
glslang = find_program(tool_dir / 'glslangValidator', 'glslangValidator', required: get_option('tests'))
spirv_as = find_program(tool_dir / 'spirv-as', 'spirv-as', required: get_option('tests'))
vulkan_loader = cc.find_library('vulkan', dirs: library_dirs, required: get_option('tests'))
png = dependency('libpng', required: get_option('tests'))
have_clients = glslang.found() and spirv_as.found() and vulkan_loader.found() and png.found()

subdir('src')
subdir('icd')
subdir('tests')
