sources += files('terminal.c')
subdir(host_machine.system())
