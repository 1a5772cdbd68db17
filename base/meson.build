sources += files('child.c', 'error.c', 'file.c', 'memory.c', 'path.c', 'program.c', 'progress.c', 'text.c', 'tree.c')
