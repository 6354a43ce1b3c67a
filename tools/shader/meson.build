# It finds the JIT in its own folder, so it is installed beside the driver, with a link where programs are.
shader_tool = executable('scoria-shader',
                         'constants.c', 'dump.c', 'main.c', 'module.c', 'npy.c', 'prints.c', 'run.c', 'support.c',
                         'text.c', 'values.c',
                         dependencies: opencl, install: true, install_dir: driver_dir)
shader_tool_files = [shader_tool]
if jit_module.found()
  shader_tool_files += custom_target('shader_tool_jit_module', kwargs: link_to_jit_module)
endif
