#include "netns/nftables.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/nsfs.h>
#include <netinet/in.h>
#include <nftables/libnftables.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"
#include "netns/netns.h"
#include "netns/ruleset.h"

enum {
	NAMESPACE_FD = 3,
	MOST_OUTPUT = 1 << 20,
};

struct library {
	__typeof__(nft_ctx_new) *ctx_new;
	__typeof__(nft_ctx_buffer_error) *ctx_buffer_error;
	__typeof__(nft_ctx_buffer_output) *ctx_buffer_output;
	__typeof__(nft_ctx_get_output_buffer) *ctx_get_output_buffer;
	__typeof__(nft_ctx_get_error_buffer) *ctx_get_error_buffer;
	__typeof__(nft_ctx_output_set_flags) *ctx_output_set_flags;
	__typeof__(nft_run_cmd_from_buffer) *run_cmd_from_buffer;
};

static bool library_load(struct library *nft)
{
	void *handle = dlopen("libnftables.so.1", RTLD_LAZY);

#define FIND(name) (*(void **)&nft->name = dlsym(handle, "nft_" #name))
	return handle && FIND(ctx_new) && FIND(ctx_buffer_error) && FIND(ctx_get_error_buffer) &&
	       FIND(ctx_buffer_output) && FIND(ctx_get_output_buffer) &&
	       FIND(ctx_output_set_flags) && FIND(run_cmd_from_buffer);
#undef FIND
}

/* A process from outside has its say over the namespace only from within the owning user's. */
static int namespace_join(void)
{
	int owner;

	if (setns(NAMESPACE_FD, CLONE_NEWNET) == 0)
		return 0;
	owner = ioctl(NAMESPACE_FD, NS_GET_USERNS);
	return owner < 0 || setns(owner, CLONE_NEWUSER) < 0 ? -1
							    : setns(NAMESPACE_FD, CLONE_NEWNET);
}

static int complain(const char *what, const char *why)
{
	dprintf(STDERR_FILENO, "%s%.*s\n", what, (int)strcspn(why, "\n"), why);
	return EXIT_REFUSED;
}

/* Its output ends in a NUL if all went well. */
static int scripts_run(const void *context)
{
	const struct strings *scripts = context;
	struct library nft;
	struct nft_ctx *session;

	if (namespace_join() < 0)
		return complain("cannot join the network namespace: ", strerror(errno));
	if (!library_load(&nft))
		return complain("", dlerror());
	session = nft.ctx_new(NFT_CTX_DEFAULT);
	if (!session || nft.ctx_buffer_error(session) != 0 || nft.ctx_buffer_output(session) != 0)
		return complain("", "libnftables did not start");
	nft.ctx_output_set_flags(session, NFT_CTX_OUTPUT_NUMERIC_PROTO);
	LIST_EACH (script, scripts) {
		const char *output;

		if (nft.run_cmd_from_buffer(session, *script) != 0)
			return complain("", nft.ctx_get_error_buffer(session));
		output = nft.ctx_get_output_buffer(session);
		if (file_write_all(STDOUT_FILENO, output, strlen(output)) < 0)
			return EXIT_REFUSED;
	}
	return file_write_all(STDOUT_FILENO, "", 1) < 0 || close(STDOUT_FILENO) < 0;
}

int nftables_start(struct child *child, int *output_fd, int namespace_fd,
		   const struct strings *scripts, struct error *error)
{
	int ends[2], result;

	if (file_pipe(ends) < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot make a pipe");
	result = child_start(child,
			     &(struct child_spec){
				     .arguments = (const char *const[]){"nftables", NULL},
				     .fds = (const int[]){-1, ends[1], -1, namespace_fd},
				     .fd_count = NAMESPACE_FD + 1,
				     .run = scripts_run,
				     .context = scripts,
			     },
			     error);
	file_close(&ends[1]);
	if (result < 0)
		file_close(&ends[0]);
	*output_fd = ends[0];
	return result;
}

int nftables_finish(struct child *child, int *output_fd, struct buffer *output, struct error *error)
{
	CLOSED_ON_RETURN int fd = file_take(output_fd);

	if (file_read_all(fd, MOST_OUTPUT, output) == 0 && output->length &&
	    output->bytes[output->length - 1] == '\0') {
		file_close(&child->stderr_fd);
		return 0;
	}
	error_fill(
		error, ERROR_NETWORK_FAILED,
		"nftables failed (%s); a network policy needs the nftables package, and a kernel "
		"with nf_tables",
		child_last_words(child));
	child_kill(child);
	return -1;
}

/* "ADDRESS . PROTOCOL . PORT" */
static void element_add(struct strings *destinations, const char *element)
{
	struct strings words = text_split(text_trim(element), ' ');
	struct destination destination;

	if (words.count != 5 || !address_parse(words.items[0], &destination.address))
		return;
	destination.name = NULL;
	destination.protocol =
		strtol(words.items[2], NULL, 10) == IPPROTO_UDP ? PROTOCOL_UDP : PROTOCOL_TCP;
	destination.port = (uint16_t)strtol(words.items[4], NULL, 10);
	strings_add(destinations, destination_text(&destination));
}

int netns_blocked(int namespace_fd, struct strings *destinations, struct error *error)
{
	static const char opening[] = "elements = {";
	struct strings scripts = {0};
	struct buffer listing = {0};
	struct child child;
	int fd;

	for (enum family family = 0; family < FAMILY_COUNT; family++)
		strings_add(&scripts, text_format("list set inet " RULESET_TABLE " %s",
						  ruleset_blocked_set(family)));
	if (nftables_start(&child, &fd, namespace_fd, &scripts, error) < 0 ||
	    nftables_finish(&child, &fd, &listing, error) < 0)
		return -1;
	child_wait(&child);
	for (const char *at = listing.bytes; (at = strstr(at, opening));) {
		struct strings elements;

		at += strlen(opening);
		elements = text_split(text_copy(at, strcspn(at, "}")), ',');
		LIST_EACH (element, &elements)
			element_add(destinations, *element);
	}
	strings_sort(destinations);
	return 0;
}
