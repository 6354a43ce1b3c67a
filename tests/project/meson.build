# Checks of the project as a whole: its layout, its tools, and programs that use the driver as a user's would.
foreach name : ['test_cts_runner', 'test_docs']
  test(name, python, args: files(name + '.py'), suite: 'project', kwargs: test_defaults)
endforeach
test('test_rooms', python, args: [files('test_rooms.py'), driver, shader_tool], suite: 'project', kwargs: test_defaults)
test('test_features_page', python, args: [files('test_features_page.py'), features_page], suite: 'project',
     kwargs: test_defaults)

if get_option('jit').allowed()
  test('test_programs', python, args: [files('test_programs.py'), meson.project_build_root()], suite: 'project',
       kwargs: test_defaults)
endif
