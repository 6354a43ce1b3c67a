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

subdir('src')
subdir('icd')
subdir('tests')
