/* One for each command. They return the exit status, or -1. */
#pragma once

#include "launcher/options.h"
#include "policy/host.h"

typedef int command_function(const struct options *options, const struct host *host,
			     struct error *error);

command_function command_run, command_plan, command_explain, command_check, command_doctor;
command_function command_status, command_enter, command_close;
command_function command_diff, command_land, command_discard;
