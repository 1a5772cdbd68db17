/* Where oncall looks for secrets: in whatever it shows that is known to hold some now and then. */
#pragma once

#include "policy/rules/builder.h"
#include "policy/settings/formats.h"

/*
 * Files, relative to the home and with spaces between them: those that are credentials, and
 * settings that may hold some. Oncall shows few of them unless they are granted.
 */
extern const char usual_logins[], usual_settings[];

/* Has the file judged, if the sandbox would be shown it. The path is absolute, and as spelt. */
void suspects_add(struct builder *builder, const char *path, const struct format *format);
/* Adds the shells' start-up files, the system's settings, and what lies in the tools' trees. */
void suspects_add_machines(struct builder *builder);
/* Adds the settings of the repository whose .git is in that directory, and of its parts. */
void suspects_add_repository(struct builder *builder, const char *checkout);
