/* Processes that are about to end. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Waits for any process to end, but for no more than a second. Returns whether it is gone. */
bool process_await(pid_t pid);
