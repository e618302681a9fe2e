/* SPDX-License-Identifier: GPL-2.0 */
/* A bounded set of entries that expire. It is a tree, so no choice of keys makes it slow. */
#ifndef RDMAPMD_TABLE_H
#define RDMAPMD_TABLE_H

#include <stddef.h>
#include <sys/queue.h>

#include "address.h"

/* Compared as bytes. A table leaves zero what it does not need. */
struct key {
	struct endpoint first;
	struct endpoint second;
	uint64_t number;
};

/* The first member of whatever a table holds. */
struct table_entry {
	struct key key;
	int64_t expires;

	TAILQ_ENTRY(table_entry) age;
};

/**
 * struct table - entries by key
 * @tree: of tsearch()
 * @entries: oldest first
 * @count: how many there are
 * @limit: how many there may be
 * @entry_size: of the struct that begins with struct table_entry
 * @evicts: a full table drops its oldest entry, and does not refuse the new one
 */
struct table {
	void *tree;

	TAILQ_HEAD(, table_entry) entries;
	unsigned int count;
	unsigned int limit;
	size_t entry_size;
	bool evicts;
};

void table_init(struct table *table, size_t entry_size, unsigned int limit, bool evicts);
/* An entry that has expired by @now is not found. */
void *table_find(struct table *table, struct key key, int64_t now);
/* Zeroed, in place of any with that key; NULL if there is no room. */
void *table_add(struct table *table, struct key key, int64_t expires);
void table_remove(struct table *table, void *entry);
void table_expire(struct table *table, int64_t now);
void table_clear(struct table *table);
/* The oldest if @entry is NULL. */
void *table_next(const struct table *table, const void *entry);

#endif /* RDMAPMD_TABLE_H */
