vk_sources += files(
  'checks.c',
  'debug_report.c',
  'debug_utils.c',
  'deferred.c',
  'device.c',
  'format_query.c',
  'instance.c',
  'physical_device.c',
  'private_data.c',
  'properties.c',
)
