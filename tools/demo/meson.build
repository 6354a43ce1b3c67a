demo = executable('demo', 'demo.c', dependencies: bench_kit)
