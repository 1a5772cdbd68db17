/* What the launcher does for a person at a terminal. Programs, which read pipes, see none of it. */
#pragma once

#include "launcher/options.h"
#include "policy/plan.h"

/* A line on standard output, if that is a terminal. */
PRINTF_LIKE(1) void shell_say(const char *format, ...);
/* "1 file", "2 files". */
const char *shell_count(size_t count, const char *thing);
/* "oncall with review"; and as one word, "oncall+review". */
const char *shell_mode(enum mode mode, bool review);
const char *shell_mode_word(enum mode mode, bool review);
/* With ~ for the home. */
const char *shell_path(const struct plan *plan, const char *path);
/* As a shell would take it. */
const char *shell_quoted(const char *word);

/* Holds back standard output, if that is a terminal. Gives the terminal's descriptor, or -1. */
int pager_begin(void);
/* Prints what was held back. If it does not fit the screen, this process becomes the pager. */
void pager_end(int terminal, const struct host *host);

/*
 * For a bare shell at a terminal: says where it is, and puts variables that mark its prompt.
 * Returns whether it is one.
 */
bool prompt_mark(struct strings *environment, const struct strings *command, enum mode mode,
		 bool review);
/* What is writable, shown, hidden and reachable. */
void overview_print(const struct plan *plan);
