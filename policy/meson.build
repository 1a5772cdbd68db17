# yajl's pkg-config file points below the directory that its headers are included from.
dependencies += cc.find_library('yajl', has_headers: 'yajl/yajl_parse.h')
sources += files(
  'field.c',
  'json.c',
  'json_parse.c',
  'json_text.c',
  'json_write.c',
)
