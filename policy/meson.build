# yajl's pkg-config file points below the directory that its headers are included from.
dependencies += cc.find_library('yajl', has_headers: 'yajl/yajl_parse.h')
sources += files(
  'address.c',
  'field.c',
  'json.c',
  'json_parse.c',
  'json_text.c',
  'json_write.c',
  'network_decide.c',
  'network_destination.c',
  'network_plan.c',
  'network_read.c',
)
