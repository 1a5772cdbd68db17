sources += files('terminal.c', 'translation.c')
subdir('darwin')
if linux
  subdir('linux')
endif
