/* On the wire: strings that end in a NUL, each after a letter that says what it is; then "." */
#include "platform/darwin/start.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

enum {
	RUN = 'r',
	LAUNCHER = 'l',
	DIRECTORY = 'd',
	OPTION = 'o',
	ARGUMENT = 'a',
	VARIABLE = 'e',
	END = '.',
};

static void texts_put(struct buffer *wire, char letter, const char *const *texts, size_t count)
{
	for (size_t at = 0; at < count; at++)
		buffer_format(wire, "%c%s%c", letter, texts[at], 0);
}

int start_send(int fd, const struct start *start)
{
	struct buffer wire = {0};

	texts_put(&wire, RUN, &start->run, 1);
	texts_put(&wire, LAUNCHER, &start->launcher, 1);
	texts_put(&wire, DIRECTORY, &start->directory, 1);
	texts_put(&wire, OPTION, start->options.items, start->options.count);
	texts_put(&wire, ARGUMENT, start->command.items, start->command.count);
	texts_put(&wire, VARIABLE, start->environment.items, start->environment.count);
	buffer_format(&wire, "%c", END);
	return file_write_all(fd, wire.bytes, wire.length);
}

static bool is_whole(const struct buffer *wire)
{
	return wire->length > 1 && wire->bytes[wire->length - 1] == END &&
	       !wire->bytes[wire->length - 2];
}

int start_receive(int fd, struct start *start)
{
	struct buffer wire = {0};
	char chunk[16384];

	*start = (struct start){0};
	while (!is_whole(&wire)) {
		ssize_t length = read(fd, chunk, sizeof(chunk));

		if (length == 0)
			errno = EPIPE;
		if (length <= 0)
			return -1;
		buffer_add(&wire, chunk, (size_t)length);
	}
	for (const char *at = wire.bytes; *at != END; at += strlen(at) + 1) {
		if (*at == RUN)
			start->run = at + 1;
		else if (*at == LAUNCHER)
			start->launcher = at + 1;
		else if (*at == DIRECTORY)
			start->directory = at + 1;
		else if (*at == OPTION)
			strings_add(&start->options, at + 1);
		else if (*at == ARGUMENT || *at == VARIABLE)
			strings_add(*at == ARGUMENT ? &start->command : &start->environment,
				    at + 1);
	}
	errno = EBADMSG;
	return start->run && start->launcher && start->directory && start->command.items ? 0 : -1;
}
