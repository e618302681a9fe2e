// SPDX-License-Identifier: GPL-2.0
/*
 * libsdp-preload moves the TCP sockets of an unmodified program to SDP. At connect() and listen()
 * it looks the address up in the rules, and makes the socket a hybrid one if they say so. The
 * kernel does all the rest, so no other call passes through the library.
 */
#include <arpa/inet.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <rdma/sdp.h>

#include "rules.h"

#define EXPORT		__attribute__((__visibility__("default")))
#define RULES_FILE	"/etc/rdma/sdp.conf"
/* The first descriptor that a service manager passes on; see sd_listen_fds(3). */
#define FIRST_PASSED_FD	3

/* These are constant once load() has run. */
static typeof(connect) *libc_connect;
static typeof(listen) *libc_listen;
static struct rules rules;
static bool debug;

static void load(void)
{
	const char *named = secure_getenv("SDP_RULES"), *verbose = secure_getenv("SDP_DEBUG");
	const char *name = named && *named ? named : RULES_FILE;
	FILE *file;

	libc_connect = dlsym(RTLD_NEXT, "connect");
	libc_listen = dlsym(RTLD_NEXT, "listen");
	debug = verbose && *verbose && strcmp(verbose, "0");
	file = fopen(name, "re");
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

/* Other libraries' constructors may call us before ours has run. */
static void load_once(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
}

static int get_int(int fd, int level, int name)
{
	socklen_t size = sizeof(int);
	int value;

	return getsockopt(fd, level, name, &value, &size) ? -1 : value;
}

static int set_int(int fd, int level, int name, int value)
{
	return setsockopt(fd, level, name, &value, sizeof(value));
}

static bool is_tcp_in_state(int fd, int state, struct tcp_info *info)
{
	socklen_t size = sizeof(*info);

	return get_int(fd, SOL_SOCKET, SO_PROTOCOL) == IPPROTO_TCP &&
	       !getsockopt(fd, IPPROTO_TCP, TCP_INFO, info, &size) && info->tcpi_state == state;
}

static bool get_local_endpoint(int fd, union endpoint *local)
{
	socklen_t size = sizeof(*local);

	memset(local, 0, size);
	return !getsockname(fd, &local->any, &size);
}

/* If SDP_DEBUG is set, print what became of a socket, and SDP's @error unless that is 0. */
static void debug_log(enum role role, const union endpoint *where, const char *outcome, int error)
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

/* Returns 0 or an errno. The socket may be hybrid already, from an earlier call or its cgroup. */
static int make_hybrid(int fd, enum sdp_use use)
{
	if (setsockopt(fd, IPPROTO_TCP, TCP_ULP, SDP_ULP_NAME, sizeof(SDP_ULP_NAME)) &&
	    errno != EEXIST)
		return errno == ENOENT ? EPROTONOSUPPORT : errno;
	if (set_int(fd, SOL_SDP, SDP_USE, use) ||
	    set_int(fd, SOL_SDP, SDP_CONNECT_TIMEOUT, use == SDP_USE_BOTH ? rules.timeout_ms : 0))
		return errno;
	return 0;
}

static bool is_loopback(const union endpoint *where)
{
	struct address address = endpoint_address(where);

	if (address.size == sizeof(struct in_addr))
		return address.bytes[0] == IN_LOOPBACKNET;
	return !memcmp(address.bytes, &in6addr_loopback, sizeof(in6addr_loopback));
}

/*
 * Prepares the socket as the rules say. Returns USE_BOTH only if it may now use both, and
 * USE_REFUSE, with errno set, if the call must fail.
 */
static enum choice apply_rules(int fd, enum role role, const union endpoint *where)
{
	enum choice choice = rules_choose(&rules, role, where);
	int error;

	if (choice == USE_REFUSE) {
		debug_log(role, where, "refused, for a mistake in the rules", 0);
		errno = EPERM;
		return USE_REFUSE;
	}
	if (choice == USE_TCP) {
		set_int(fd, SOL_SDP, SDP_USE, SDP_USE_TCP);
		debug_log(role, where, "TCP, by rule", 0);
		return USE_TCP;
	}
	/* SDP cannot use it, and a plain socket can have kernel TLS. */
	if (choice == USE_BOTH && is_loopback(where)) {
		set_int(fd, SOL_SDP, SDP_USE, SDP_USE_TCP);
		debug_log(role, where, "TCP, as it is loopback", 0);
		return USE_TCP;
	}
	error = make_hybrid(fd, choice == USE_SDP ? SDP_USE_SDP : SDP_USE_BOTH);
	if (choice == USE_BOTH && !error)
		return USE_BOTH;
	debug_log(role, where, choice == USE_SDP ? "SDP only" : "TCP", error);
	if (choice == USE_BOTH)
		return USE_TCP;
	errno = error ?: errno;
	return error ? USE_REFUSE : USE_SDP;
}

static void debug_log_outcome(int fd, enum role role, const union endpoint *where, const char *best)
{
	int saved = errno, error = debug ? get_int(fd, SOL_SDP, SDP_FALLBACK_ERROR) : 0;

	if (error == EAGAIN)
		debug_log(role, where, "TCP, since SDP has lately timed out", 0);
	else
		debug_log(role, where, error ? "TCP" : best, error);
	errno = saved;
}

static bool read_endpoint(const struct sockaddr *address, socklen_t size, union endpoint *endpoint)
{
	if (!address || size < sizeof(endpoint->v4) || size > sizeof(struct sockaddr_storage))
		return false;
	memset(endpoint, 0, sizeof(*endpoint));
	memcpy(endpoint, address, size < sizeof(*endpoint) ? size : sizeof(*endpoint));
	return address->sa_family == AF_INET || address->sa_family == AF_INET6;
}

EXPORT int connect(int fd, const struct sockaddr *address, socklen_t size)
{
	enum choice choice = USE_TCP;
	union endpoint remote;
	struct tcp_info info;
	int saved = errno, ret;

	load_once();
	if (read_endpoint(address, size, &remote) && is_tcp_in_state(fd, TCP_CLOSE, &info))
		choice = apply_rules(fd, ROLE_CONNECT, &remote);
	if (choice == USE_REFUSE)
		return -1;
	errno = saved;
	ret = libc_connect(fd, address, size);
	if (choice == USE_BOTH)
		debug_log_outcome(fd, ROLE_CONNECT, &remote, ret ? "trying SDP" : "SDP");
	return ret;
}

static int listen_by_rules(int fd, int backlog, union endpoint *local)
{
	int saved = errno;
	enum choice choice = apply_rules(fd, ROLE_LISTEN, local);

	if (choice == USE_REFUSE)
		return -1;
	errno = saved;
	if (libc_listen(fd, backlog))
		return -1;
	/* An unbound socket has got its port only now. */
	if (choice == USE_BOTH && debug && get_local_endpoint(fd, local))
		debug_log_outcome(fd, ROLE_LISTEN, local, "TCP and SDP");
	return 0;
}

EXPORT int listen(int fd, int backlog)
{
	union endpoint local;
	struct tcp_info info;

	load_once();
	if (is_tcp_in_state(fd, TCP_CLOSE, &info) && get_local_endpoint(fd, &local))
		return listen_by_rules(fd, backlog, &local);
	return libc_listen(fd, backlog);
}

/* A socket-activated service never calls listen(). Its TCP cannot be turned off any more. */
static void adopt_passed_listeners(void)
{
	const char *pid_text = secure_getenv("LISTEN_PID");
	const char *count_text = secure_getenv("LISTEN_FDS");
	unsigned int pid, count;
	union endpoint local;
	struct tcp_info info;

	if (!pid_text || !count_text || !parse_number(pid_text, INT_MAX, &pid) ||
	    (pid_t)pid != getpid() || !parse_number(count_text, UINT16_MAX, &count))
		return;
	for (unsigned int fd = FIRST_PASSED_FD; fd < FIRST_PASSED_FD + count; fd++)
		if (is_tcp_in_state(fd, TCP_LISTEN, &info) && get_local_endpoint(fd, &local) &&
		    rules_choose(&rules, ROLE_LISTEN, &local) == USE_BOTH)
			/* For a listener, this field is the backlog. */
			listen_by_rules(fd, info.tcpi_sacked, &local);
}

/* Load the rules at once, since the program may change its root, its user or its environment. */
[[gnu::constructor]] static void preload_init(void)
{
	int saved = errno;

	load_once();
	adopt_passed_listeners();
	errno = saved;
}
