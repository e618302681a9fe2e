// SPDX-License-Identifier: GPL-2.0
/* Entering the tests' memory cgroup, and reading what it is charged; see cgroup.h. */
#include "cgroup.h"
#include "test_env.h"

#define CGROUP "/sys/fs/cgroup/rdma_cm_test"

void cgroup_enter(void)
{
	write_file(CGROUP "/cgroup.procs", "%d", getpid());
}

long cgroup_kernel_memory(void)
{
	FILE *file = fopen(CGROUP "/memory.stat", "r");
	char name[64];
	long bytes;

	CHECK(file);
	do
		CHECK_EQ(fscanf(file, "%63s %ld", name, &bytes), 2);
	while (strcmp(name, "slab_unreclaimable"));
	fclose(file);
	return bytes;
}

void cgroup_expect_charge(long before, long due)
{
	long long deadline = now_ms() + 3 * PROMPT_MS;

	/* Leave the cgroup, or the memory that our own polling allocates would be counted too. */
	write_file(CGROUP "/../cgroup.procs", "%d", getpid());
	while (cgroup_kernel_memory() - before < due && now_ms() < deadline)
		sleep_ms(100);
	CHECK_RANGE(cgroup_kernel_memory() - before, due, 8 * due);
}
