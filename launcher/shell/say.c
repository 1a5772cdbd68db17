#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/program.h"
#include "launcher/shell/shell.h"

void shell_say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (isatty(STDOUT_FILENO))
		puts(text_printable(text_vformat(format, arguments)));
	va_end(arguments);
}

const char *shell_count(size_t count, const char *thing)
{
	return text_format("%zu %s%s", count, thing, count == 1 ? "" : "s");
}

const char *shell_mode(enum mode mode, bool review)
{
	return text_format("%s%s", mode_names[mode], review ? " with review" : "");
}

const char *shell_mode_word(enum mode mode, bool review)
{
	return text_format("%s%s", mode_names[mode], review ? "+review" : "");
}

const char *shell_path(const struct plan *plan, const char *path)
{
	const char *in_home = path_below(path, plan->home);

	return in_home ? path_join("~", in_home) : path;
}

const char *shell_quoted(const char *word)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:,@%";

	if (*word && !word[strspn(word, plain)])
		return word;
	return text_format("'%s'", text_replace(text_printable(word), "'", "'\\''"));
}

static bool is_bare_shell(const struct strings *command)
{
	static const char *const shells[] = {"sh",  "bash", "dash", "ash",
					     "ksh", "zsh",  "fish", NULL};
	static const char *const harmless[] = {"-i", "-l", "-f", "--login", "--no*", NULL};

	if (!text_matches_any(path_name(command->items[0]), shells))
		return false;
	for (size_t at = 1; at < command->count; at++)
		if (!text_matches_any(command->items[at], harmless))
			return false;
	return true;
}

/* It runs before each prompt, and must leave $? for the owner's own hooks. */
static const char *bash_hook(const char *mark, const char *earlier)
{
	const char *hook = text_format(
		"__botmux=$?; case $PS1 in *'%s'*|*debian_chroot*) ;; *) PS1=\"%s $PS1\";; esac; (exit $__botmux)",
		mark, mark);

	return earlier ? text_format("%s\n%s", hook, earlier) : hook;
}

/*
 * The owner's rc file sets the prompt after us. So bash gets a hook, and the variable that Debian's
 * prompt shows; zsh gets the prompt on the right.
 */
bool prompt_mark(struct strings *environment, const struct strings *command, enum mode mode,
		 bool review)
{
	const char *name = shell_mode_word(mode, review);
	const char *mark = text_format("(%s)", name);
	const char *shell = path_name(command->items[0]);
	const char *meaning = "it sees only the project and its tools";

	if (mode == MODE_OFF || !isatty(STDIN_FILENO) || !isatty(STDERR_FILENO) ||
	    !is_bare_shell(command))
		return false;
	if (review)
		meaning = "changes to the project wait for `land`";
	else if (mode == MODE_SCRATCH)
		meaning = "no write reaches the host";
	notice("this shell is in a sandbox: %s; `exit` leaves it", meaning);
	if (text_equal(shell, "bash")) {
		variable_put(environment, "debian_chroot", name);
		variable_put(environment, "PROMPT_COMMAND",
			     bash_hook(mark, variable_get(environment->items, "PROMPT_COMMAND")));
	} else if (text_equal(shell, "zsh")) {
		variable_put(environment, "RPROMPT", mark);
	} else {
		variable_put(environment, "PS1", text_format("%s $ ", mark));
	}
	return true;
}
