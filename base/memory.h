/*
 * An arena for each thread, and lists in it. No allocation is freed singly; a long loop frees what
 * it used with memory_release(). Running out of memory ends the process with EXIT_REFUSED.
 */
#pragma once

#include <stddef.h>

/* The memory is zeroed. */
__attribute__((returns_nonnull)) void *memory_alloc(size_t count, size_t size);
_Noreturn void memory_exhausted(void);

struct memory_block;
struct memory_block *memory_mark(void);
/* Frees all that was allocated since the mark, the storage of lists that grew included. */
void memory_release(struct memory_block *mark);

/* Returns the items, moved if need be, with room for one more and a zeroed one after that. */
__attribute__((returns_nonnull)) void *memory_grow(void *items, size_t count, size_t size);

#define LIST(type)                                                                                 \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count;                                                                      \
	}

/* Appends a zeroed item and gives its address, which holds until the next addition. */
#define LIST_ADD(list)                                                                             \
	((list)->items = memory_grow((list)->items, (list)->count, sizeof(*(list)->items)),        \
	 &(list)->items[(list)->count++])

#define LIST_EACH(item, list)                                                                      \
	for (__typeof__(*(list)->items) *item = (list)->items;                                     \
	     item && item < (list)->items + (list)->count; item++)

#define COUNT(table) (sizeof(table) / sizeof((table)[0]))
#define TABLE_EACH(row, table)                                                                     \
	for (__typeof__(*(table)) *row = (table); row < (table) + COUNT(table); row++)
