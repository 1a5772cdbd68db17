sources += files('child.c', 'error.c', 'file.c', 'memory.c', 'path.c', 'text.c', 'tree.c')
