/*
 * Whole directory trees that a sandbox made. No link is followed, no mount is entered, and neither
 * depth nor modes stop the work. These return -1 and set errno.
 */
#pragma once

#include <stdint.h>

/* A name that does not exist is no failure. */
int tree_remove(int directory, const char *name);
/* The bytes in use, as far as they can be read. */
uint64_t tree_size(int directory, const char *name);
