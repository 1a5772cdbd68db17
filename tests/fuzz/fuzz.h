/* What the fuzz targets share. Each defines fuzz_one(), and fuzz.c has the rest. */
#pragma once

#include <assert.h>

#include "policy/plan.h"

/* The input ends in a NUL, and may be overwritten. */
void fuzz_one(struct buffer input);

/* A small machine that exists only in memory. */
const struct host *fuzz_host(enum system system, uid_t uid);
/* Asserts what must hold of any plan for that machine, and of its translation. */
void fuzz_check_plan(const struct plan *plan);
