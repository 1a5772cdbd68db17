/* What judge.c and search.c need of each other. */
#pragma once

#include "policy/judge/judge.h"
#include "policy/judge/names.h"

/* A value may hold settings, whose values may hold more. depth counts those around this one. */
struct judgement judge_nested(enum naming naming, const char *value, int depth);
/* Cuts out keys, tokens, the passwords of URLs, and the values of NAME=VALUE that are secrets. */
struct judgement search_secrets(const char *text, enum naming naming, int depth);
