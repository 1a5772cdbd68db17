/* Paths that the host's git would obey, and that a sandbox must not make. */
#pragma once

#include "base/text.h"

/* Removes or renames the path if it has appeared. Returns the warning to give then, or NULL. */
const char *forbidden_remove(const char *path);
/* The same for each path. It warns only afterwards, since standard error may block. */
void forbidden_clear(const struct strings *paths);
