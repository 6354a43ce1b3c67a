core_sources += files(
  'builder.c',
  'builder_memory.c',
  'builder_values.c',
  'clone.c',
  'fold.c',
  'ir.c',
  'ops.c',
  'print.c',
  'serialize.c',
  'validate.c',
)
