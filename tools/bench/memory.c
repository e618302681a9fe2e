// SPDX-License-Identifier: GPL-2.0
/* Hold many connections open: measure their memory, and whether each is slower among many. */
#include <glob.h>

#include "bench.h"

/*
 * Wait this long before reading the memory, for what is freed a little later: after an RCU
 * grace period or, like a bundle QP, once it has been idle.
 */
#define SETTLE_MS	3000
/* There are only about 28,000 local ports for each destination, so use several listeners. */
#define PER_LISTENER	10000
#define MAX_LISTENERS	100

static void shrink_slabs(void)
{
	glob_t files;

	CHECK_EQ(glob("/sys/kernel/slab/*/shrink", 0, NULL, &files), 0);
	for (size_t i = 0; i < files.gl_pathc; i++)
		write_file(files.gl_pathv[i], "1");
	globfree(&files);
}

/* The kernel's memory in slabs, vmalloc and per-CPU areas, after empty slabs are released. */
static long long kernel_bytes(void)
{
	long long total = 0, kib;
	char line[128];
	FILE *file;

	sleep_ms(SETTLE_MS);
	shrink_slabs();
	file = fopen("/proc/meminfo", "r");
	CHECK(file);
	while (fgets(line, sizeof(line), file))
		if (sscanf(line, "Slab: %lld", &kib) == 1 ||
		    sscanf(line, "VmallocUsed: %lld", &kib) == 1 ||
		    sscanf(line, "Percpu: %lld", &kib) == 1)
			total += kib * 1024;
	fclose(file);
	return total;
}

/* All free memory, that on each CPU's lists included. Its fall shows what uses whole pages too. */
long long free_bytes(void)
{
	long long total = 0, pages;
	char line[128];
	FILE *file;

	sleep_ms(SETTLE_MS);
	shrink_slabs();
	file = fopen("/proc/zoneinfo", "r");
	CHECK(file);
	while (fgets(line, sizeof(line), file))
		if (sscanf(line, " pages free %lld", &pages) == 1 ||
		    sscanf(line, " count: %lld", &pages) == 1)
			total += pages * getpagesize();
	fclose(file);
	return total;
}

void hold(int count)
{
	int listeners = (count + PER_LISTENER - 1) / PER_LISTENER;
	struct storm *storms[MAX_LISTENERS];
	long long before, start, opening_us;
	int held = 0;

	CHECK_RANGE(listeners, 1, MAX_LISTENERS);
	for (int i = 0; i < listeners; i++)
		storms[i] = warmed_up(false);
	before = kernel_bytes();
	start = now_us();
	for (; held < count; held += LOSSLESS_BATCH)
		storm_open(storms[held / PER_LISTENER], LOSSLESS_BATCH);
	opening_us = now_us() - start;
	printf("bytes %lld\n", (kernel_bytes() - before) / (2 * held));

	start = now_us() - opening_us;
	for (int i = 0; i < listeners; i++)
		while (storms[i]->count)
			storm_close(storms[i], LOSSLESS_BATCH);
	print_each(start, held);
}
