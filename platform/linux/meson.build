seccomp_compile = executable(
  'seccomp_compile',
  'seccomp_compile.c',
  include_directories: top,
  implicit_include_directories: false,
  dependencies: dependency('libseccomp'),
)
core_sources += custom_target(output: 'seccomp.c', command: seccomp_compile, capture: true)

# libfuse is loaded by the view alone, so only its header is used here.
dependencies += dependency('fuse3').partial_dependency(compile_args: true)

core_sources += files(
  'cgroup/cgroup.c',
  'cgroup/find.c',
  'cgroup/limits.c',
  'cgroup/systemd.c',
  'enter.c',
  'guard/close.c',
  'guard/graft.c',
  'guard/guard.c',
  'guard/renew.c',
  'guard/requests.c',
  'guard/resolver.c',
  'launch.c',
  'namespace.c',
  'overlay/driver.c',
  'overlay/dropped.c',
  'overlay/layers.c',
  'overlay/masks.c',
  'overlay/overlay.c',
  'overlay/owned.c',
  'overlay/stale.c',
  'overlay/whiteouts.c',
  'privileges.c',
  'root.c',
  'stores/layer.c',
  'stores/mount.c',
)
planner_sources += files(
  'host.c',
  'jail.c',
  'lower.c',
)
