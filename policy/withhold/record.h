/*
 * Packages and git's directories are too large to be searched at each launch, and a sandbox could
 * move a secret's directory in among them. So each launch records where the withheld files are. If
 * one has gone from its place, the next launch looks everywhere for its name.
 */
#pragma once

#include "policy/rules/builder.h"

/* Has the files of a searched directory's record judged, wherever they have gone. */
void record_recall(struct builder *builder, const char *top);
