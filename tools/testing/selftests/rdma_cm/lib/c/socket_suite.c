// SPDX-License-Identifier: GPL-2.0
/* Running the cases of sockets.h, and watching what each leaves in the kernel. */
#include <fcntl.h>

#include "sockets.h"
#include "tap.h"

#define CASE_LIMIT_S	60
#define SDP_TRACE	"/sys/kernel/tracing/instances/sdp_test/trace_pipe"

struct site site;
static int trace_fd;

/* The number in that column of the line that begins with @name, or -1. */
static long read_table(const char *path, const char *name, int column)
{
	FILE *file = fopen(path, "r");
	long values[2], value = -1;
	char line[256], first[32];

	CHECK(file);
	while (fgets(line, sizeof(line), file))
		if (sscanf(line, "%31s %ld %ld", first, values, values + 1) > column &&
		    !strcmp(first, name))
			value = values[column - 1];
	fclose(file);
	return value;
}

long sdp_counter(const char *name)
{
	long value = read_table(SDP_COUNTERS_FILE, name, 1);

	CHECK(value >= 0);
	return value;
}

long set_sdp_sysctl(const char *name, long value)
{
	char path[64];
	long old;

	snprintf(path, sizeof(path), "/proc/sys/net/sdp/%s", name);
	old = read_number("%s", path);
	write_file(path, "%ld", value);
	if (site.netns) {
		int home = enter_netns(site.netns);

		write_file(path, "%ld", value);
		leave_netns(home);
	}
	return old;
}

long count_sdp_resources(const char *kind)
{
	char command[64];
	FILE *output;
	long count;

	snprintf(command, sizeof(command), "rdma resource show %s | grep -c '\\[sdp\\]'", kind);
	output = popen(command, "r");
	CHECK(output && fscanf(output, "%ld", &count) == 1);
	pclose(output);
	return count;
}

static long count_here(void)
{
	return MAX(read_table("/proc/net/protocols", "SDP", 2), 0) +
	       MAX(read_table("/proc/net/protocols", "SDPv6", 2), 0);
}

static long count_sockets(void)
{
	long count = count_here();

	if (site.netns) {
		int home = enter_netns(site.netns);

		count += count_here();
		leave_netns(home);
	}
	return count;
}

static const char *read_sdp_trace(void)
{
	static char text[1 << 16];
	static size_t len;
	ssize_t got;

	while ((got = read(trace_fd, text + len, sizeof(text) - 1 - len)) > 0)
		len += got;
	return text;
}

void expect_sdp_reason(const char *where, const char *reason)
{
	long long deadline = now_ms() + PROMPT_MS;
	char field[64];

	snprintf(field, sizeof(field), " reason=%s ", reason);
	while (!strstr(read_sdp_trace(), field)) {
		if (now_ms() > deadline)
			fail(where, "no %s in: %s", reason, read_sdp_trace());
		sleep_ms(5);
	}
}

static void empty_trace(bool show)
{
	char text[4096];
	ssize_t got;

	for (int reads = 0; (got = read(trace_fd, text, sizeof(text))) > 0; reads++)
		if (show && reads < 4)
			printf("%.*s", (int)got, text);
}

static bool passes(const struct test_case *test)
{
	long before = count_sockets();
	long long deadline;
	bool passed;
	pid_t pid;

	pid = fork();
	CHECK_OK(pid);
	if (!pid) {
		alarm(CASE_LIMIT_S);
		test->run(test->arg);
		_exit(EXIT_SUCCESS);
	}
	passed = finish_case(pid);
	/* This is below the 10 s after which a socket stops waiting for its peer's last message. */
	for (deadline = now_ms() + 8000; count_sockets() > before; sleep_ms(5)) {
		if (now_ms() > deadline) {
			tap_diagnose("%ld sockets are left", count_sockets() - before);
			passed = false;
			break;
		}
	}
	empty_trace(!passed);
	return passed;
}

static bool selected(const struct test_case *test, bool short_form, char **names)
{
	unsigned int transport = site.transport == SDP_TRANSPORT_IWARP ? IWARP : ROCE;

	if (((test->on & BOTH) && !(test->on & transport)) || (short_form && !(test->on & SHORT)))
		return false;
	for (char **name = names; *name; name++)
		if (strstr(test->name, *name))
			return true;
	return !*names && !(test->on & BY_NAME);
}

static void set_site(char **words)
{
	static const char * const carriers[] = { "tcp", "ib", "roce", "iwarp" };

	while (strcmp(words[0], carriers[site.transport]))
		if (++site.transport == ARRAY_SIZE(carriers))
			fail(words[0], "is not tcp, ib, roce or iwarp");
	site.protocol = site.transport ? IPPROTO_SDP : IPPROTO_TCP;
	site.server4 = addr_parse(words[1], 0);
	site.server6 = addr_parse(words[2], 0);
}

int run_socket_cases(int argc, char **argv, const struct test_case *cases, size_t count)
{
	bool short_form = false, any = false;
	int opt;

	while ((opt = getopt(argc, argv, "n:sy")) != -1) {
		if (opt == '?')
			return EXIT_FAILURE;
		short_form |= opt == 's';
		site.hybrid |= opt == 'y';
		site.netns = opt == 'n' ? optarg : site.netns;
	}
	if (argc - optind < 3)
		fail(argv[0], "lib/c/sockets.h has the arguments");
	set_site(argv + optind);
	make_stream();
	trace_fd = open(SDP_TRACE, O_RDONLY | O_NONBLOCK);
	empty_trace(false);

	tap_begin();
	for (const struct test_case *test = cases; test < cases + count; test++) {
		if (!selected(test, short_form, argv + optind + 3))
			continue;
		tap_result(passes(test), test->name);
		any = true;
	}
	if (!any)
		fail(argv[0], "no such case");
	return tap_end();
}
