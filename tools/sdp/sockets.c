// SPDX-License-Identifier: GPL-2.0
/* Create an SDP socket with the settings of a TCP socket, and put it in that socket's place. */
#include <net/if.h>
#include <netinet/tcp.h>
#include <string.h>

#include "preload.h"

/* The bits of SO_BUF_LOCK, which say that the program has set that buffer's size. */
#define SEND_BUFFER_SET		1
#define RECEIVE_BUFFER_SET	2

static const struct option {
	int level;
	int name;
	/*
	 * The option limits whom the socket can reach. If SDP refuses it, the socket stays on
	 * TCP.
	 */
	bool required;
} options[] = {
	{ SOL_SOCKET, SO_BINDTODEVICE, true },
	{ SOL_SOCKET, SO_MARK, true },
	{ IPPROTO_IPV6, IPV6_V6ONLY, true },
	{ SOL_SOCKET, SO_KEEPALIVE, false },
	{ SOL_SOCKET, SO_LINGER, false },
	{ SOL_SOCKET, SO_OOBINLINE, false },
	{ SOL_SOCKET, SO_PRIORITY, false },
	{ SOL_SOCKET, SO_RCVLOWAT, false },
	{ SOL_SOCKET, SO_RCVTIMEO, false },
	{ SOL_SOCKET, SO_REUSEADDR, false },
	{ SOL_SOCKET, SO_REUSEPORT, false },
	{ SOL_SOCKET, SO_SNDTIMEO, false },
	{ IPPROTO_IP, IP_TOS, false },
	{ IPPROTO_IPV6, IPV6_TCLASS, false },
	{ IPPROTO_TCP, TCP_CORK, false },
	{ IPPROTO_TCP, TCP_KEEPCNT, false },
	{ IPPROTO_TCP, TCP_KEEPIDLE, false },
	{ IPPROTO_TCP, TCP_KEEPINTVL, false },
	{ IPPROTO_TCP, TCP_NODELAY, false },
};

int int_option(int fd, int name)
{
	socklen_t size = sizeof(int);
	int value;

	return getsockopt(fd, SOL_SOCKET, name, &value, &size) ? -1 : value;
}

bool is_tcp_in_state(int fd, int state)
{
	struct tcp_info info;
	socklen_t size = sizeof(info);

	return int_option(fd, SO_PROTOCOL) == IPPROTO_TCP &&
	       !getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size) && info.tcpi_state == state;
}

bool local_endpoint(int fd, union endpoint *local)
{
	socklen_t size = sizeof(*local);

	memset(local, 0, size);
	return !getsockname(fd, &local->any, &size);
}

static bool copy_option(int from, int to, const struct option *option)
{
	char wanted[IFNAMSIZ + sizeof(struct timeval)], present[sizeof(wanted)];
	socklen_t size = sizeof(wanted), present_size = sizeof(present);

	if (getsockopt(from, option->level, option->name, wanted, &size))
		return true;
	if (!getsockopt(to, option->level, option->name, present, &present_size) &&
	    size == present_size && !memcmp(wanted, present, size))
		return true;
	return !libc()->setsockopt(to, option->level, option->name, wanted, size) ||
	       !option->required;
}

/* getsockopt() reports twice the size that setsockopt() was given. */
static void copy_buffer_size(int from, int to, int name)
{
	int size = int_option(from, name) / 2;

	libc()->setsockopt(to, SOL_SOCKET, name, &size, sizeof(size));
}

static bool copy_options(int from, int to)
{
	int set = int_option(from, SO_BUF_LOCK);
	const struct option *option;

	if (set > 0 && (set & SEND_BUFFER_SET))
		copy_buffer_size(from, to, SO_SNDBUF);
	if (set > 0 && (set & RECEIVE_BUFFER_SET))
		copy_buffer_size(from, to, SO_RCVBUF);
	for (option = options; option < options + ARRAY_SIZE(options); option++)
		if (!copy_option(from, to, option))
			return false;
	return true;
}

static bool is_bound(const union endpoint *local)
{
	const union endpoint unbound = { .any.sa_family = local->any.sa_family };

	return local->any.sa_family == AF_INET ?
	       memcmp(&local->v4, &unbound.v4, sizeof(local->v4)) :
	       local->v6.sin6_port || !IN6_IS_ADDR_UNSPECIFIED(&local->v6.sin6_addr);
}

/* Close @sdp and return -1, preserving errno. */
int close_and_fail(int sdp)
{
	int saved = errno;

	libc()->close(sdp);
	errno = saved;
	return -1;
}

int make_sdp_socket(int fd, bool mapped_only)
{
	int sdp, only = mapped_only;
	union endpoint local;

	if (must_stay_on_tcp(fd)) {
		errno = EOPNOTSUPP;
		return -1;
	}
	if (!local_endpoint(fd, &local))
		return -1;
	sdp = socket(local.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, IPPROTO_SDP);
	if (sdp < 0)
		return -1;
	if (!copy_options(fd, sdp) ||
	    libc()->setsockopt(sdp, SOL_SDP, SDP_MAPPED_ONLY, &only, sizeof(only)) ||
	    (is_bound(&local) && bind(sdp, &local.any, sizeof(local))))
		return close_and_fail(sdp);
	return sdp;
}

int replace_socket(int fd, int sdp)
{
	int on_exec = libc()->fcntl(fd, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0;
	struct f_owner_ex signalled;
	struct epoll_watch watch;
	bool watched;

	if (!libc()->fcntl(fd, F_GETOWN_EX, &signalled) && signalled.pid)
		libc()->fcntl(sdp, F_SETOWN_EX, &signalled);
	if (libc()->fcntl(sdp, F_SETFL, libc()->fcntl(fd, F_GETFL)))
		return close_and_fail(sdp);
	/*
	 * An epoll set watches the socket and not its descriptor, so the new one has to be added.
	 */
	watched = epoll_watch_remove(fd, &watch);
	if (libc()->dup3(sdp, fd, on_exec) < 0)
		return close_and_fail(sdp);
	libc()->close(sdp);
	return watched ? libc()->epoll_ctl(watch.epoll_fd, EPOLL_CTL_ADD, fd, &watch.event) : 0;
}
