core_sources += files(
  'lifetimes.c',
  'run.c',
  'translate.c',
)
isa_sources += files(
  'alu.c',
  'control.c',
  'memory.c',
)
