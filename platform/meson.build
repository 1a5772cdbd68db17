core_sources += files(
  'control.c', 'mounting.c', 'init.c', 'leftovers.c', 'supervisor.c', 'terminal.c', 'worktrees.c',
)
planner_sources += files('lower.c')
subdir('darwin')
if linux
  subdir('linux')
endif
