sources += files('absent.c')
