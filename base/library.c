#include "base/library.h"

#include "base/text.h"

void *library_open(const char *names)
{
	const struct strings list = text_split(names, ' ');
	void *handle = NULL;

	LIST_EACH (name, &list)
		if ((handle = dlopen(*name, RTLD_LAZY)))
			break;
	return handle;
}
