#include "base/path.h"
#include "tests/fuzz/fuzz.h"

void fuzz_one(struct buffer input)
{
	struct mount_table table = mount_table_parse(input.bytes);

	assert(table.count <= text_split(input.bytes, '\n').count);
	LIST_EACH (mount, &table) {
		assert(*mount->path == '/' && *mount->type && *mount->device);
		assert(mount == table.items || path_order(mount[-1].path, mount->path) < 0);
		assert(mount_table_find(&table, mount->path) == mount);
	}
}
