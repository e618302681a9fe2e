// SPDX-License-Identifier: GPL-2.0
/* The tables of the daemon: a tsearch() tree for lookups, and a list for expiry and eviction. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "table.h"

static int compare_keys(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct key));
}

void table_init(struct table *table, size_t entry_size, unsigned int limit, bool evicts)
{
	*table = (struct table) { .limit = limit, .entry_size = entry_size, .evicts = evicts };
	TAILQ_INIT(&table->entries);
}

void *table_find(struct table *table, struct key key, int64_t now)
{
	struct table_entry **found = tfind(&key, &table->tree, compare_keys);

	return found && (*found)->expires > now ? *found : NULL;
}

void *table_add(struct table *table, struct key key, int64_t expires)
{
	struct table_entry *entry = table_find(table, key, INT64_MIN);

	if (!entry && table->count == table->limit) {
		if (!table->evicts)
			return NULL;
		entry = table_next(table, NULL);
	}
	table_remove(table, entry);

	entry = calloc(1, table->entry_size);
	if (!entry)
		return NULL;
	entry->key = key;
	entry->expires = expires;
	if (!tsearch(entry, &table->tree, compare_keys)) {
		free(entry);
		return NULL;
	}
	TAILQ_INSERT_TAIL(&table->entries, entry, age);
	table->count++;
	return entry;
}

/* @entry may be NULL. */
void table_remove(struct table *table, void *entry)
{
	if (!entry)
		return;
	tdelete(entry, &table->tree, compare_keys);
	TAILQ_REMOVE(&table->entries, (struct table_entry *)entry, age);
	table->count--;
	free(entry);
}

void *table_next(const struct table *table, const void *entry)
{
	const struct table_entry *previous = entry;

	return previous ? TAILQ_NEXT(previous, age) : TAILQ_FIRST(&table->entries);
}

void table_expire(struct table *table, int64_t now)
{
	for (struct table_entry *entry = table_next(table, NULL), *next; entry; entry = next) {
		next = table_next(table, entry);
		if (entry->expires <= now)
			table_remove(table, entry);
	}
}

void table_clear(struct table *table)
{
	table_expire(table, INT64_MAX);
}
