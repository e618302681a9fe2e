// SPDX-License-Identifier: GPL-2.0
/* Drives the kernel's failslab, so that exactly one chosen allocation fails; see failslab.h. */
#include <fcntl.h>

#include "failslab.h"
#include "ucm.h"

#define FAILSLAB "/sys/kernel/debug/failslab/"

static void filter_by_module(const char *module)
{
	unsigned long address, start = -1, end = 0;
	FILE *file = fopen("/proc/kallsyms", "r");
	char line[512], suffix[64], type;

	CHECK(file);
	snprintf(suffix, sizeof(suffix), "\t[%s]\n", module);
	while (fgets(line, sizeof(line), file)) {
		if (!strstr(line, suffix) || sscanf(line, "%lx %c", &address, &type) != 2 ||
		    (type != 't' && type != 'T'))
			continue;
		start = address < start ? address : start;
		end = address > end ? address : end;
	}
	fclose(file);
	CHECK(start < end);
	write_file(FAILSLAB "require-start", "%#lx", start);
	write_file(FAILSLAB "require-end", "%#lx", end);
}

/*
 * vmalloc would log each injected failure with a stack trace. rxe and siw use it for their queues.
 */
static void exempt_vmalloc(void)
{
	unsigned long address = 0, start = 0;
	FILE *file = fopen("/proc/kallsyms", "r");
	char line[512];

	CHECK(file);
	while ((!start || address == start) && fgets(line, sizeof(line), file)) {
		address = strtoul(line, NULL, 16);
		if (strstr(line, " T __vmalloc_node_range"))
			start = address;
	}
	fclose(file);
	CHECK(start && start < address);
	write_file(FAILSLAB "reject-start", "%#lx", start);
	write_file(FAILSLAB "reject-end", "%#lx", address);
}

/*
 * The kernel fails each allocation whose number is a multiple of the interval, and its count
 * cannot be reset. The count stops at the one failure, so the interval reveals its value.
 */
static void arm(int nth)
{
	long count = read_number(FAILSLAB "interval");

	/* With an interval of 1 it does not count at all. */
	write_file(FAILSLAB "interval", "%ld", (count == 1 ? 0 : count) + nth);
	write_file(FAILSLAB "times", "1");
}

static bool has_failed(void)
{
	return !read_number(FAILSLAB "times");
}

/* Spend the pending failure on a harmless allocation, so that the count is known again. */
static void disarm(void)
{
	filter_by_module("rdma_ucm");
	while (!has_failed())
		close(open(UCM_DEVICE, O_RDWR));
}

int fail_each_allocation(const char *module, bool (*scenario)(int arg), int arg)
{
	bool reached;
	int nth = 0;

	write_file(FAILSLAB "times", "0");
	write_file(FAILSLAB "verbose", "0");
	write_file(FAILSLAB "ignore-gfp-wait", "N");
	write_file(FAILSLAB "probability", "100");
	exempt_vmalloc();
	filter_by_module(module);
	do {
		arm(++nth);
		reached = scenario(arg);
	} while (has_failed());
	disarm();
	write_file(FAILSLAB "probability", "0");
	CHECK(reached);
	return nth - 1;
}
