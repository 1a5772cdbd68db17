dependencies += dependency('libcap-ng')
filters_compile = executable(
  'filters_compile',
  'filters_compile.c',
  include_directories: top,
  dependencies: dependency('libseccomp'),
)
sources += custom_target(output: 'filters.c', command: filters_compile, capture: true)
sources += files(
  'bwrap.c',
  'changes.c',
  'changes_detach.c',
  'changes_list.c',
  'confine.c',
  'control.c',
  'enter.c',
  'guards.c',
  'inside.c',
  'launch.c',
  'layers.c',
  'limits.c',
  'mounts.c',
  'namespace.c',
  'overlay.c',
  'overlay_driver.c',
  'overlay_masks.c',
  'overlay_place.c',
  'overlay_submounts.c',
  'supervisor.c',
  'survey.c',
  'translation.c',
  'verify.c',
)
