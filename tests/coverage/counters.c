/*
 * Linked into the coverage build in place of the profile runtime's start-up, which writes a file
 * at exit: most stages leave by _exit or exec, and the first process sees no build directory.
 * But bubblewrap binds /dev/random into every sandbox, so run.sh puts a sparse file there, and all
 * processes count straight into it. With COVERAGE_DUMP=FILE, a program only writes its profile.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

char *__llvm_profile_begin_counters(void), *__llvm_profile_end_counters(void);
uint64_t __llvm_profile_get_size_for_buffer(void);
int __llvm_profile_write_buffer(char *buffer);

int __llvm_profile_runtime;
intptr_t __llvm_profile_counter_bias;

__attribute__((constructor)) static void counters_share(void)
{
	char *own = __llvm_profile_begin_counters(), *shared, *profile;
	size_t length = (size_t)(__llvm_profile_end_counters() - own),
	       size = __llvm_profile_get_size_for_buffer();
	const char *dump = getenv("COVERAGE_DUMP");
	int fd = open("/dev/random", O_RDWR);
	FILE *file;

	/* The size of its profile tells one program from another. */
	shared = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)size << 17);
	close(fd);
	if (shared == MAP_FAILED)
		return;
	__llvm_profile_counter_bias = shared - own;
	if (!dump)
		return;
	memcpy(own, shared, length);
	_exit(!(profile = calloc(1, size)) || __llvm_profile_write_buffer(profile) != 0 ||
	      !(file = fopen(dump, "w")) || fwrite(profile, size, 1, file) != 1 ||
	      fclose(file) != 0);
}
