/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A bounded table of entries that expire. It is a balanced tree, so a peer cannot slow it down by
 * its choice of keys.
 */
#ifndef RDMAPMD_TABLE_H
#define RDMAPMD_TABLE_H

#include <stddef.h>
#include <sys/queue.h>

#include "address.h"

/* Keys are compared with memcmp(). A table leaves the fields that it does not need zero. */
struct key {
	struct endpoint first;
	struct endpoint second;
	uint64_t number;
};

/* This must be the first member of every struct that a table holds. */
struct table_entry {
	struct key key;
	int64_t expires;

	TAILQ_ENTRY(table_entry) age;
};

/**
 * struct table - entries by key
 * @tree: the root, for tsearch()
 * @entries: a list of the same entries, oldest first
 * @count: how many there are
 * @limit: how many there may be
 * @entry_size: the size of the struct that begins with struct table_entry
 * @evicts: a full table drops its oldest entry instead of refusing the new one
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
/* Returns a zeroed entry, which replaces any with the same key, or NULL if there is no room. */
void *table_add(struct table *table, struct key key, int64_t expires);
void table_remove(struct table *table, void *entry);
void table_expire(struct table *table, int64_t now);
void table_clear(struct table *table);
/* Returns the next newer entry, or the oldest if @entry is NULL. */
void *table_next(const struct table *table, const void *entry);

#endif /* RDMAPMD_TABLE_H */
