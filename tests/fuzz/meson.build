if not get_option('fuzz')
  subdir_done()
endif

foreach name : ['spirv', 'caches']
  executable('fuzz_' + name, name + '.c', dependencies: vk, link_args: '-fsanitize=fuzzer')
endforeach
