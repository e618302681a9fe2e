// SPDX-License-Identifier: GPL-2.0
/*
 * One measurement of whichever connection manager is loaded, through librdmacm.
 * Prints a line of "NAME VALUE" for each figure.
 *
 *	cmbench -d DEVICE -a CLIENT -b SERVER WORK COUNT
 */
#include <glob.h>

#include "common/storm.h"

#define WARM_UP		20
/* For frees that wait for an RCU grace period. */
#define SETTLE_MS	1000

static void one_at_a_time(struct storm *storm, int count)
{
	while (count--) {
		storm_open(storm, 1);
		storm_close(storm, 1);
	}
}

static struct storm *warmed_up(bool real_qps)
{
	struct storm *storm = storm_new(rig.addr, rig.addr2, 0, real_qps);

	one_at_a_time(storm, WARM_UP);
	return storm;
}

static void print_each(long long start_us, int count)
{
	printf("us %.1f\n", (double)(now_us() - start_us) / count);
}

static void serial(struct storm *storm, int count)
{
	long long start = now_us();

	one_at_a_time(storm, count);
	print_each(start, count);
}

static void serial_made_up(int count)
{
	serial(warmed_up(false), count);
}

static void serial_real(int count)
{
	serial(warmed_up(true), count);
}

/* Of all kinds of message, on all devices. */
static long count_messages(const char *group)
{
	char wildcard[128];
	long total = 0;
	glob_t files;

	snprintf(wildcard, sizeof(wildcard), "/sys/class/infiniband/*/ports/*/%s/*", group);
	CHECK_EQ(glob(wildcard, 0, NULL, &files), 0);
	for (size_t i = 0; i < files.gl_pathc; i++)
		total += read_number("%s", files.gl_pathv[i]);
	globfree(&files);
	return total;
}

static void all_at_once(int count)
{
	struct storm *storm = warmed_up(false);
	long repeats = count_messages("cm_tx_retries"), sent = count_messages("cm_tx_msgs");
	long long start = now_us();

	storm_open(storm, count);
	storm_close(storm, count);
	print_each(start, count);
	printf("sent %ld\n", count_messages("cm_tx_msgs") - sent);
	printf("repeats %ld\n", count_messages("cm_tx_retries") - repeats);
}

static void shrink_slabs(void)
{
	glob_t files;

	CHECK_EQ(glob("/sys/kernel/slab/*/shrink", 0, NULL, &files), 0);
	for (size_t i = 0; i < files.gl_pathc; i++)
		write_file(files.gl_pathv[i], "1");
	globfree(&files);
}

/* Slabs (with the empty ones given back), vmalloc and per-CPU areas. */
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

static void memory(int count)
{
	struct storm *storm = warmed_up(false);
	long long before = kernel_bytes();

	while (storm->count < count)
		storm_open(storm, GENTLE_BATCH);
	printf("bytes %lld\n", (kernel_bytes() - before) / (2 * storm->count));
	while (storm->count)
		storm_close(storm, GENTLE_BATCH);
}

/* No warm-up, which would meet the loss that the caller has arranged. */
static void cold(int count)
{
	/* Opens the client's device, as the listener does the server's. */
	id_bound(RDMA_PS_TCP, rig.addr);
	serial(storm_new(rig.addr, rig.addr2, 0, false), count);
}

static const struct {
	const char *name;
	void (*run)(int count);
} works[] = {
	{ "made-up", serial_made_up },
	{ "real", serial_real },
	{ "storm", all_at_once },
	{ "memory", memory },
	{ "cold", cold },
};

int main(int argc, char **argv)
{
	int first = rig_init(argc, argv);
	int count = argc - first == 2 ? atoi(argv[first + 1]) : 0;

	for (size_t i = 0; count > 0 && i < ARRAY_SIZE(works); i++) {
		if (!strcmp(works[i].name, argv[first])) {
			works[i].run(count);
			return EXIT_SUCCESS;
		}
	}
	fail(argv[0], "needs one of made-up, real, storm, memory or cold, and a count");
}
