/* What the changes*.c files share. */
#pragma once

#include "base/child.h"
#include "platform/changes.h"
#include "platform/linux/layers.h"

#define KERNEL_ORIGIN "trusted.overlay.origin"

struct changes_store {
	const struct plan *plan;
	int session_fd;
	struct layers layers;
	/* The upper directory of each layer, in their order. */
	int *uppers;
	/* Holds the merged views. A stopped session's are mounted when first needed. */
	int stage_fd;
	struct children helpers;
};

int store_upper(const struct changes_store *store, const struct layer *layer);
/* The layer that holds the path's changes; NULL if the plan does not make it copy-on-write. */
const struct layer *store_layer(const struct changes_store *store, const char *path);
