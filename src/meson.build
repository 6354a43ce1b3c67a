# Each room adds to these, from the bottom up.
core_sources = []  # Everything below src/vk/; the unit tests and the tools link it too.
isa_sources = []   # Built once for each instruction set; see util/cpu.h.
core_headers = []  # Generated.
vk_sources = []
vk_dependencies = []

src_include = include_directories('.')
cc.has_header('xxhash.h', required: true)
core_dependencies = [khronos_headers, dependency('threads'), cc.find_library('m'), cc.find_library('dl')]

foreach room : ['util', 'format', 'abi', 'accel', 'state', 'compiler', 'soa', 'interp', 'direct', 'gallivm', 'check',
                'program', 'setup', 'raster', 'draw', 'exec', 'vk']
  subdir(room)
endforeach

isa_flags = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  isa_flags += {'avx2': ['-march=x86-64-v3'], 'avx512': ['-march=x86-64-v4', '-mprefer-vector-width=512']}
endif

isa_objects = []
foreach isa, flags : isa_flags
  isa_objects += static_library('scoria_' + isa, isa_sources, core_headers,
                                c_args: flags + ['-DUTIL_ISA_SUFFIX=' + isa], include_directories: src_include,
                                dependencies: core_dependencies, gnu_symbol_visibility: 'hidden',
                               ).extract_all_objects(recursive: false)
endforeach

core_library = static_library('scoria_core', core_sources, core_headers, objects: isa_objects,
                              include_directories: src_include, dependencies: core_dependencies,
                              gnu_symbol_visibility: 'hidden')
core = declare_dependency(link_with: core_library, sources: core_headers, include_directories: src_include,
                          dependencies: core_dependencies)

subdir('opencl')

vk_library = static_library('scoria_vk', vk_sources, vk_headers, c_args: vk_args,
                            dependencies: [core] + vk_dependencies, gnu_symbol_visibility: 'hidden')
vk = declare_dependency(link_with: vk_library, sources: vk_headers, compile_args: vk_args,
                        dependencies: [core] + vk_dependencies)
