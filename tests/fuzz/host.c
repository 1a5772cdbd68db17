#include "base/path.h"
#include "tests/fuzz/fuzz.h"

/* Directories are implied. A link's text is its target. */
static const struct file {
	const char *path;
	enum file_kind kind;
	const char *text;
} files[] = {
	{"/bin", FILE_LINK, "usr/bin"},
	{"/dev/null", FILE_OTHER},
	{"/etc/resolv.conf", FILE_REGULAR, "nameserver 10.0.0.53\n"},
	{"/h/.botmux/bots.json", FILE_REGULAR, "[]"},
	{"/h/.botmux/data/sandboxes/other/session.json", FILE_REGULAR, "{}"},
	{"/h/.ssh/id", FILE_REGULAR, "key"},
	{"/h/closed", FILE_UNREACHABLE},
	{"/h/loop", FILE_LINK, "loop"},
	{"/h/odd\") (allow default) ;\n--bind/file", FILE_REGULAR, ""},
	{"/h/p/.env", FILE_REGULAR, ""},
	{"/h/p/.git/HEAD", FILE_REGULAR, "ref: refs/heads/main\n"},
	{"/h/p/.git/config", FILE_REGULAR, "[core]\nhooksPath = hooks\n"},
	{"/h/p/bots", FILE_LINK, "../.botmux"},
	{"/h/p/src/a", FILE_REGULAR, ""},
	{"/h/p/top", FILE_LINK, "/"},
	{"/opt/botmux-launch", FILE_REGULAR, ""},
	{"/proc/version", FILE_REGULAR, ""},
	{"/run/docker.sock", FILE_SOCKET},
	{"/tmp/a", FILE_REGULAR, ""},
	{"/usr/bin/claude", FILE_REGULAR, "#!/bin/sh\n"},
	{"/usr/bin/sh", FILE_REGULAR, ""},
};

static struct file_facts fake_look(const struct host *host, const char *path)
{
	(void)host;
	assert(*path == '/');
	TABLE_EACH (file, files) {
		const char *rest = path_below(file->path, path);

		if (rest)
			return (struct file_facts){*rest ? FILE_DIRECTORY : file->kind, true, 1,
						   (uint64_t)(file - files) * 100 +
							   (uint64_t)(rest - file->path),
						   file->text};
	}
	return (struct file_facts){FILE_MISSING};
}

static int fake_list(const struct host *host, const char *path, struct strings *names)
{
	(void)host;
	*names = (struct strings){0};
	TABLE_EACH (file, files) {
		const char *rest = path_below(file->path, path),
			   *name = rest && *rest ? text_split(rest, '/').items[0] : NULL;

		if (name && !strings_contain(names, name))
			strings_add(names, name);
	}
	return 0;
}

static const char *fake_read(const struct host *host, const char *path, size_t most)
{
	(void)host;
	TABLE_EACH (file, files)
		if (file->kind == FILE_REGULAR && text_equal(file->path, path))
			return text_format("%.*s", (int)most, file->text);
	return NULL;
}

static int fake_sockets(const struct host *host, struct strings *paths)
{
	(void)host;
	*paths = (struct strings){0};
	strings_add(paths, "/run/docker.sock");
	return 0;
}

static struct mount_table fake_mounts(const struct host *host)
{
	(void)host;
	return mount_table_parse("1 0 8:1 / / rw - ext4 a rw\n2 1 8:2 / /h rw - ext4 b rw\n"
				 "3 1 0:3 / /proc rw - proc proc rw\n");
}

static int fake_addresses(const struct host *host, const char *name, struct strings *addresses)
{
	(void)host;
	*addresses = (struct strings){0};
	if (!text_equal(name, "proxy"))
		return -1;
	strings_add(addresses, "10.0.0.8");
	return 0;
}

const struct host *fuzz_host(enum system system, uid_t uid)
{
	static const char *const environment[] = {"HOME=/h", "PATH=/bin", "LANG=C", NULL};
	struct host *host = memory_alloc(1, sizeof(*host));

	*host = (struct host){
		.system = system,
		.uid = uid,
		.gid = uid,
		.memory_bytes = 1ULL << 32,
		.home = "/h",
		.botmux_home = "/h/.botmux",
		.data_dir = "/h/.botmux/data",
		.current_dir = "/h/p",
		.launcher = "/opt/botmux-launch",
		.environment = environment,
		.look = fake_look,
		.list = fake_list,
		.read = fake_read,
		.sockets = fake_sockets,
		.mounts = fake_mounts,
		.addresses = fake_addresses,
		.failure = memory_alloc(1, sizeof(struct error)),
	};
	return host;
}
