/*
 * Each program of a snap is a link to /usr/bin/snap, which needs a setuid helper and so fails in a
 * sandbox. A stand-in goes straight to snapd's last step, snap-exec, which needs no privilege.
 */
#include "policy/rules/builder.h"

static const char stand_in[] =
	"app=${0##*/} top=/snap\n"
	"[ -d $top/bin ] || top=/var/lib/snapd/snap\n"
	"if [ \"$app\" = snap ]; then\n"
	"\t[ \"$1\" = run ] && [ $# -gt 1 ] && [ \"$2\" = \"${2#-}\" ] ||\n"
	"\t\t{ echo \"snap: the sandbox's stand-in has only: snap run PROGRAM\" >&2; exit 1; }\n"
	"\tapp=$2; shift 2\n"
	"fi\n"
	"alias=$(readlink \"$top/bin/$app\")\n"
	"case $alias in '' | */*) ;; *) app=$alias ;; esac\n"
	"name=${app%%.*}\n"
	"revision=$(readlink \"$top/$name/current\") ||\n"
	"\t{ echo \"snap: $name is not installed\" >&2; exit 1; }\n"
	"export SNAP=\"$top/$name/$revision\" SNAP_REVISION=\"$revision\" SNAP_NAME=\"${name%_*}\" \\\n"
	"\tSNAP_INSTANCE_NAME=\"$name\" SNAP_REAL_HOME=\"$HOME\" \\\n"
	"\tSNAP_ARCH=\"$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')\" \\\n"
	"\tSNAP_DATA=\"/var/snap/$name/$revision\" SNAP_COMMON=\"/var/snap/$name/common\" \\\n"
	"\tSNAP_USER_DATA=\"$HOME/snap/$name/$revision\" SNAP_USER_COMMON=\"$HOME/snap/$name/common\"\n"
	"mkdir -p \"$SNAP_USER_DATA\" \"$SNAP_USER_COMMON\"\n"
	"exec \"$last_step\" \"$app\" \"$@\"\n";

void snap_supply(struct builder *builder)
{
	static const char *const last_steps[] = {"/usr/lib/snapd/snap-exec",
						 "/usr/libexec/snapd/snap-exec"};
	static const char program[] = "/usr/bin/snap";

	if (host_resolve(builder->host, program).facts.kind != FILE_REGULAR)
		return;
	TABLE_EACH (last_step, last_steps) {
		const char *script =
			text_format("#!/bin/sh\nlast_step=%s\n%s", *last_step, stand_in);

		if (!file_exists(host_resolve(builder->host, *last_step).facts))
			continue;
		if (builder->plan->mode == MODE_SCRATCH)
			builder_give(builder, program, script, 0755);
		else
			builder_add(builder, "/",
				    RULE(program, ACCESS_READ_ONLY, RANK_BASELINE,
					 "a stand-in that needs no privilege", .content = script),
				    WHERE_SHOWN);
		return;
	}
}
