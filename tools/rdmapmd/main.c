// SPDX-License-Identifier: GPL-2.0
/* rdmapmd, the iWARP port mapper: its options, its files, its signals and its main loop. */
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "daemon.h"

#define DEFAULT_CONFIG	"/etc/rdma/rdmapmd.conf"
#define DEFAULT_STATE	"/run/rdmapmd.state"
#define SAVE_MS		1000
#define EXIT_USAGE	2

static const char usage[] =
	"Usage: rdmapmd [OPTION]...\n"
	"The iWARP port mapper. It stays in the foreground and logs to standard error.\n"
	"\n"
	"  -c, --config FILE  default: " DEFAULT_CONFIG ", if it exists\n"
	"  -s, --state FILE   where a central mapper keeps its servers over a restart;\n"
	"                     default: " DEFAULT_STATE "\n"
	"  -t, --check        print the settings that the file gives, and exit\n"
	"  -h, --help\n"
	"\n"
	"SIGHUP reads the file again; SIGUSR1 logs mappings and counters.\n";

static const char *config_path, *state_path = DEFAULT_STATE;

/* Returns NULL on failure, after logging why. */
static struct config *read_config(void)
{
	const char *path = config_path ?: DEFAULT_CONFIG;
	char *bytes = malloc(CONFIG_MAX_SIZE + 1);
	FILE *file = bytes ? fopen(path, "re") : NULL;
	size_t len = file ? fread(bytes, 1, CONFIG_MAX_SIZE + 1, file) : 0;
	struct config *config = NULL;
	struct config_error error;

	if (file ? ferror(file) : config_path || errno != ENOENT) {
		host_log("%s: %m", path);
	} else {
		config = config_parse(bytes, len, &error);
		if (!config && error.line)
			host_log("%s:%u: %s", path, error.line, error.cause);
		else if (!config)
			host_log("%s: %s", path, error.cause);
	}
	if (file)
		fclose(file);
	free(bytes);
	return config;
}

static void restore_state(struct mapper *mapper)
{
	FILE *file = fopen(state_path, "re");

	if (!file) {
		if (errno != ENOENT)
			host_log("%s: %m", state_path);
		return;
	}
	if (!central_restore(mapper, file))
		host_log("%s is damaged; the servers will register again", state_path);
	fclose(file);
}

static void save_state(struct mapper *mapper)
{
	char temp_path[PATH_MAX];
	FILE *file;
	int failed;

	if (!mapper->services_changed)
		return;
	mapper->services_changed = false;
	snprintf(temp_path, sizeof(temp_path), "%s.new", state_path);
	unlink(temp_path);
	file = fopen(temp_path, "wxe");
	if (file) {
		central_save(mapper, file);
		failed = ferror(file);
		if (!fclose(file) && !failed && !rename(temp_path, state_path))
			return;
	}
	host_log("cannot save %s: %m", state_path);
}

static void reload(struct mapper *mapper)
{
	struct config *config = read_config();

	if (config)
		mapper_configure(mapper, config);
	host_log(config ? "reloaded" : "not reloaded; the old settings stay");
}

static int open_signals(void)
{
	sigset_t set;

	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&set);
	sigaddset(&set, SIGHUP);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGUSR1);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC);
}

/* Returns false if the daemon is to exit. */
static bool handle_signal(struct mapper *mapper, int fd)
{
	struct signalfd_siginfo info;

	if (read(fd, &info, sizeof(info)) != sizeof(info))
		return true;
	if (info.ssi_signo == SIGHUP)
		reload(mapper);
	else if (info.ssi_signo == SIGUSR1)
		mapper_log_state(mapper);
	return info.ssi_signo == SIGHUP || info.ssi_signo == SIGUSR1;
}

/* Each port that is reserved for a device takes a descriptor. */
static void raise_file_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

/* Before a query is given up or retransmitted, look for an answer that came after the poll(). */
static void receive_datagrams(struct mapper *mapper, int family, short events)
{
	udp_receive(mapper, family, mapper->now >= mapper->next_query ? POLLIN | POLLERR : events);
}

static void serve(struct mapper *mapper, int signals)
{
	enum { SIGNALS, UDP4, UDP6, REQUESTS, OUTCOMES };
	int64_t next_save = 0;

	for (;;) {
		struct pollfd fds[] = {
			[SIGNALS] = { signals, POLLIN, 0 },
			[UDP4] = { udp_fd(AF_INET), POLLIN, 0 },
			[UDP6] = { udp_fd(AF_INET6), POLLIN, 0 },
			[REQUESTS] = { kernel_request_fd(), POLLIN, 0 },
			[OUTCOMES] = { kernel_outcome_fd(), POLLIN, 0 },
		};
		int64_t wait_ms = mapper_tick(mapper) - clock_ms();

		if (mapper->services_changed && mapper->now >= next_save) {
			save_state(mapper);
			next_save = mapper->now + SAVE_MS;
		}
		poll(fds, ARRAY_SIZE(fds), wait_ms > 0 ? wait_ms : 0);
		mapper->now = clock_ms();
		if (fds[REQUESTS].revents || fds[OUTCOMES].revents || fds[REQUESTS].fd < 0)
			kernel_receive(mapper);
		receive_datagrams(mapper, AF_INET, fds[UDP4].revents);
		receive_datagrams(mapper, AF_INET6, fds[UDP6].revents);
		if (fds[SIGNALS].revents && !handle_signal(mapper, signals))
			return;
	}
}

static int run(struct config *config)
{
	int signals = open_signals();
	struct mapper mapper;

	if (signals < 0)
		host_log("cannot receive signals: %m");
	/* Bind the UDP port first, so that a second daemon fails before it displaces the first. */
	if (signals < 0 || !udp_open()) {
		free(config);
		return EXIT_FAILURE;
	}
	raise_file_limit();
	mapper_init(&mapper, config);
	mapper.now = clock_ms();
	kernel_open(&mapper);
	/* Loading the modules may have taken a while. */
	mapper.now = clock_ms();
	restore_state(&mapper);
	host_log("ready");
	notify_ready();

	serve(&mapper, signals);
	/*
	 * Withdraw no registration: the listeners remain, and the next daemon renews their
	 * leases.
	 */
	save_state(&mapper);
	mapper_free(&mapper);
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "config", required_argument, NULL, 'c' },
		{ "state", required_argument, NULL, 's' },
		{ "check", no_argument, NULL, 't' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	struct config *config;
	bool check = false;
	int option;

	while ((option = getopt_long(argc, argv, "c:s:th", options, NULL)) != -1) {
		if (option == 'c') {
			config_path = optarg;
		} else if (option == 's') {
			state_path = optarg;
		} else if (option == 't') {
			check = true;
		} else {
			fputs(usage, option == 'h' ? stdout : stderr);
			return option == 'h' ? EXIT_SUCCESS : EXIT_USAGE;
		}
	}
	if (optind < argc) {
		host_log("unexpected argument '%s'; name a file with --config", argv[optind]);
		return EXIT_USAGE;
	}

	config = read_config();
	if (!config)
		return EXIT_FAILURE;
	if (!check)
		return run(config);
	config_print(config, stdout);
	free(config);
	return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
