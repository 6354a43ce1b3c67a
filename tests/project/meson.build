# Checks of the project as a whole: its layout, its tools, and programs that use the driver as a user's would.
foreach name : ['test_cts_runner', 'test_docs', 'test_scripts']
  test(name, python, args: files(name + '.py'), suite: 'project', kwargs: test_defaults)
endforeach
test('test_rooms', python, args: [files('test_rooms.py'), driver, shader_tool], suite: 'project', kwargs: test_defaults)
test('test_features_page', python, args: [files('test_features_page.py'), features_page], suite: 'project',
     kwargs: test_defaults)

if jit_module.found()
  test('test_programs', python, args: [files('test_programs.py'), meson.project_build_root()], suite: 'project',
       kwargs: test_defaults)
else
  test('test_programs', python, args: [skipped, 'the build has no LLVM'], suite: 'project', kwargs: test_defaults)
endif
test('test_scoria_run', python, args: [files('test_scoria_run.py'), meson.project_build_root()], suite: 'project',
     kwargs: test_defaults)

racing = []
if (get_option('b_sanitize') == 'none' and not meson.is_cross_build() and
    cc.links('int main(void) { return 0; }', args: '-fsanitize=thread', name: 'ThreadSanitizer'))
  racing = executable('racing', 'racing.c', c_args: ['-fsanitize=thread', '-g'], link_args: '-fsanitize=thread',
                      dependencies: [client_dependencies, dependency('threads')])
endif
test('test_host_races', python, args: [files('test_host_races.py'), manifest_path, racing], suite: 'project',
     kwargs: test_defaults)
