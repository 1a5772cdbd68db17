#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	struct memory_block *mark = memory_mark();

	fuzz_one((struct buffer){text_copy((const char *)bytes, length), length, length + 1});
	memory_release(mark);
	return 0;
}
