subdir(host_machine.system())
