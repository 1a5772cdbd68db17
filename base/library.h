/* Libraries that are loaded only when they are needed: linking them would slow every launch. */
#pragma once

#include <dlfcn.h>

/* Tries each of some names, with spaces between them. NULL if none loads. */
void *library_open(const char *names);

/*
 * For a list of functions: the members of a struct, and a condition to follow `handle`, which fills
 * those members of `library`.
 */
#define LIBRARY_MEMBER(name) __typeof__(name) *name;
#define LIBRARY_FIND(name) &&(*(void **)&library->name = dlsym(handle, #name))
