/* One line at a terminal, for work on many files. Whatever is printed next overwrites it. */
#pragma once

#include <stddef.h>

/* To be called before each of so many steps. The last one clears the line. */
void progress_step(const char *what, size_t done, size_t total);
/* For work that cannot be counted. NULL clears the line. */
void progress_say(const char *what);
