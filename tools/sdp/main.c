// SPDX-License-Identifier: GPL-2.0
/*
 * libsdp-preload moves the TCP sockets of an unmodified program to SDP. This file finds the C
 * library's functions, loads the rules and prints the debug messages.
 */
#include <arpa/inet.h>
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "preload.h"

#define RULES_FILE "/etc/rdma/sdp.conf"

static struct rules rules;
static bool debug;

/* Other libraries' constructors may call us before ours has run. */
const struct libc *libc(void)
{
	static atomic_bool found;
	static struct libc next;

	if (found)
		return &next;
	next = (struct libc) {
		.accept4 = dlsym(RTLD_NEXT, "accept4"),
		.close = dlsym(RTLD_NEXT, "close"),
		.close_range = dlsym(RTLD_NEXT, "close_range"),
		.closefrom = dlsym(RTLD_NEXT, "closefrom"),
		.connect = dlsym(RTLD_NEXT, "connect"),
		.dup = dlsym(RTLD_NEXT, "dup"),
		.dup2 = dlsym(RTLD_NEXT, "dup2"),
		.dup3 = dlsym(RTLD_NEXT, "dup3"),
		.epoll_ctl = dlsym(RTLD_NEXT, "epoll_ctl"),
		.fcntl = dlsym(RTLD_NEXT, "fcntl64"),
		.listen = dlsym(RTLD_NEXT, "listen"),
		.poll = dlsym(RTLD_NEXT, "poll"),
		.ppoll = dlsym(RTLD_NEXT, "ppoll"),
		.pselect = dlsym(RTLD_NEXT, "pselect"),
		.select = dlsym(RTLD_NEXT, "select"),
		.setsockopt = dlsym(RTLD_NEXT, "setsockopt"),
		.shutdown = dlsym(RTLD_NEXT, "shutdown"),
	};
	found = true;
	return &next;
}

static void load_rules(void)
{
	const char *named = secure_getenv("SDP_RULES"), *verbose = secure_getenv("SDP_DEBUG");
	const char *name = named && *named ? named : RULES_FILE;
	FILE *file = fopen(name, "re");

	debug = verbose && *verbose && strcmp(verbose, "0");
	if (file)
		rules_read(&rules, file, name, stderr);
	else if (name != named && errno == ENOENT)
		rules_default(&rules);
	else
		fprintf(stderr, "libsdp-preload: %s: %m; everything stays on TCP\n", name);
	/* A timeout without a unit is valid, so do not warn at the start of every program. */
	if (debug && rules.unitless_line)
		fprintf(stderr,
			"libsdp-preload: %s:%lu: the timeout is taken as %ums; add a unit\n",
			name, rules.unitless_line, rules.timeout_ms);
}

const struct rules *get_rules(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load_rules);
	return &rules;
}

/* Load the rules at once, since the program may change its root, its user or its environment. */
[[gnu::constructor]] static void preload_init(void)
{
	int saved = errno;

	libc();
	get_rules();
	errno = saved;
}

int refuse_for_bad_rule(enum role role, const union endpoint *where)
{
	debug_log(role, where, "refused, for a mistake in the rules", 0);
	errno = EPERM;
	return -1;
}

void debug_log(enum role role, const union endpoint *where, const char *outcome, int error)
{
	struct address address = endpoint_address(where);
	char text[INET6_ADDRSTRLEN];
	int saved = errno;

	if (!debug)
		return;
	inet_ntop(address.size == sizeof(struct in_addr) ? AF_INET : AF_INET6, address.bytes, text,
		  sizeof(text));
	dprintf(STDERR_FILENO, "libsdp-preload: %s %s port %u: %s%s%s\n",
		role == ROLE_LISTEN ? "listen" : "connect", text, ntohs(where->v4.sin_port),
		outcome, error ? "; SDP: " : "", error ? strerror(error) : "");
	errno = saved;
}
