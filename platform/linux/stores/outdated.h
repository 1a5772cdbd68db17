/* Lets the owner's update of a tool show through a layer that has an earlier one. */
#pragma once

/*
 * upper is the store's part of the layer, which no sandbox may be writing to. If the owner has
 * changed a program in a `bin` since a sandbox did, the layer loses the whole directory around that
 * `bin`: half of one version and half of another would not run.
 */
void outdated_drop(const char *store, const char *upper);
