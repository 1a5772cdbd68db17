/* What may appear during a run and stay, since it is the owner's. HELD_VOUCHED has the copies. */
#include <fcntl.h>
#include <unistd.h>

#include "base/path.h"
#include "review/disk/place.h"
#include "review/held/sweep.h"

enum {
	LARGEST_ORIGINAL = 64 << 10
};

static const char *copies_path(const struct sweep *sweep)
{
	return path_join(path_parent(sweep->record), HELD_VOUCHED);
}

struct originals originals_read(const struct held_run *run)
{
	const struct held_plan *plan = &run->plan;
	struct originals originals = {0};

	LIST_EACH (path, &plan->found) {
		const struct trusted *trusted = path_find_nearest(
			plan->trusted.items, plan->trusted.count, sizeof(*trusted), *path);
		struct buffer content = {0};

		if (!trusted || trusted->trust != TRUST_MOUNTED ||
		    !text_equal(trusted->stamp, held_stamp(trusted)))
			continue;
		if (place_read(on_host(*path), LARGEST_ORIGINAL, &content) == 0)
			*LIST_ADD(&originals) = (struct original){*path, content};
	}
	return originals;
}

/* What has landed there is newer. If this fails, the file is held when it comes back. */
void original_vouch(const struct sweep *sweep, const struct original *original)
{
	CLOSED_ON_RETURN int copies = file_make_directories(AT_FDCWD, copies_path(sweep), 0700);
	const char *name = text_hash(original->path);

	if (copies >= 0 && faccessat(copies, name, F_OK, 0) < 0)
		file_replace(copies, name, &original->content, FILE_CACHED);
}

bool is_vouched(const struct sweep *sweep, const char *path, const struct buffer *content)
{
	const char *name = path_join(copies_path(sweep), text_hash(path));
	struct buffer copy = {0};

	return place_read(on_host(name), content->length, &copy) == 0 &&
	       buffer_equal(&copy, content);
}
