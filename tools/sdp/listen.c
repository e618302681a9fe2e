// SPDX-License-Identifier: GPL-2.0
/*
 * The replacements of listen(), accept(), setsockopt() and shutdown(), which make a TCP listener
 * accept SDP connections too.
 */
#include <netinet/tcp.h>
#include <stdatomic.h>

#include "preload.h"

/* Headers older than Linux 6.7 lack this option. */
#ifndef TCP_AO_ADD_KEY
#define TCP_AO_ADD_KEY 38
#endif

static int add_sdp_listener(int fd, int backlog)
{
	int sdp = make_sdp_socket(fd, true);
	struct epoll_watch watch;

	if (sdp < 0)
		return -1;
	if (libc()->listen(sdp, backlog) || !sdp_listener_attach(fd, sdp))
		return close_and_fail(sdp);
	if (epoll_watch_remove(fd, &watch))
		epoll_ctl(watch.epoll_fd, EPOLL_CTL_ADD, fd, &watch.event);
	return 0;
}

static int listen_on_sdp_only(int fd, int backlog)
{
	int sdp = make_sdp_socket(fd, false);

	return sdp < 0 || replace_socket(fd, sdp) ? -1 : libc()->listen(fd, backlog);
}

EXPORT int listen(int fd, int backlog)
{
	union endpoint local;
	enum choice choice;
	int ret;

	/* TCP goes first: after a shutdown(), it could not listen again once SDP has the port. */
	if (sdp_listener_of(fd) >= 0) {
		ret = libc()->listen(fd, backlog);
		if (!ret)
			libc()->listen(sdp_listener_of(fd), backlog);
		return ret;
	}
	if (!is_tcp_in_state(fd, TCP_CLOSE) || !local_endpoint(fd, &local))
		return libc()->listen(fd, backlog);

	choice = rules_choose(get_rules(), ROLE_LISTEN, &local);
	if (choice == USE_REFUSE)
		return refuse_for_bad_rule(ROLE_LISTEN, &local);
	if (choice == USE_SDP) {
		ret = listen_on_sdp_only(fd, backlog);
		debug_log(ROLE_LISTEN, &local, "SDP only", ret ? errno : 0);
		return ret;
	}
	if (libc()->listen(fd, backlog))
		return -1;
	/* An unbound socket has got its port only now. */
	local_endpoint(fd, &local);
	if (choice == USE_TCP)
		debug_log(ROLE_LISTEN, &local, "TCP, by rule", 0);
	else if (add_sdp_listener(fd, backlog))
		debug_log(ROLE_LISTEN, &local, "TCP", errno);
	else
		debug_log(ROLE_LISTEN, &local, "TCP and SDP", 0);
	return 0;
}

/* Returns true for an option that restricts who may connect, and that SDP does not support. */
static bool is_access_control_option(int level, int name)
{
	switch (level) {
	case SOL_SOCKET:
		return name == SO_ATTACH_FILTER || name == SO_ATTACH_BPF;
	case IPPROTO_TCP:
		return name == TCP_MD5SIG || name == TCP_MD5SIG_EXT || name == TCP_AO_ADD_KEY;
	case IPPROTO_IP:
		return name == IP_MINTTL || name == IP_XFRM_POLICY || name == IP_IPSEC_POLICY;
	case IPPROTO_IPV6:
		return name == IPV6_MINHOPCOUNT || name == IPV6_XFRM_POLICY ||
		       name == IPV6_IPSEC_POLICY;
	default:
		return false;
	}
}

EXPORT int setsockopt(int fd, int level, int name, const void *value, socklen_t size)
{
	int sdp_listener = sdp_listener_of(fd);

	if (libc()->setsockopt(fd, level, name, value, size))
		return -1;
	if (is_access_control_option(level, name)) {
		keep_on_tcp(fd);
		/*
		 * Other processes may be waiting on the SDP listener, so it is not closed.
		 * Binding it to the loopback interface makes it unreachable.
		 */
		if (sdp_listener >= 0 && libc()->setsockopt(sdp_listener, SOL_SOCKET,
							    SO_BINDTODEVICE, "lo", sizeof("lo"))) {
			libc()->shutdown(sdp_listener, SHUT_RD);
			sdp_listener_detach(fd);
		}
	} else if (sdp_listener >= 0) {
		/* Connections inherit their listener's options. */
		libc()->setsockopt(sdp_listener, level, name, value, size);
	}
	return 0;
}

EXPORT int shutdown(int fd, int how)
{
	if (sdp_listener_of(fd) >= 0)
		libc()->shutdown(sdp_listener_of(fd), how);
	return libc()->shutdown(fd, how);
}

static void unlock(pthread_mutex_t **lock)
{
	pthread_mutex_unlock(*lock);
}

/*
 * Accept from TCP without blocking, since SDP's clients would be missed meanwhile. The lock keeps
 * another thread or process from taking the connection between the poll and the accept.
 */
static int accept_if_ready(int fd, struct sockaddr *address, socklen_t *size, int flags)
{
	[[gnu::cleanup(unlock)]] pthread_mutex_t *lock = listener_accept_lock(fd);
	struct pollfd ready = { .fd = fd, .events = POLLIN };

	if (pthread_mutex_lock(lock) == EOWNERDEAD)
		pthread_mutex_consistent(lock);
	if (libc()->poll(&ready, 1, 0) > 0)
		return libc()->accept4(fd, address, size, flags);
	errno = EAGAIN;
	return -1;
}

/* If the SDP listener has lost its device, drop it and go on with TCP alone. */
static int accept_sdp(int fd, int sdp_listener, struct sockaddr *address, socklen_t *size,
		      int flags)
{
	int ret = libc()->accept4(sdp_listener, address, size, flags), error = errno;

	if (ret < 0 && error != EAGAIN && int_option(sdp_listener, SO_ACCEPTCONN) == 0) {
		sdp_listener_detach(fd);
		error = EAGAIN;
	}
	errno = error;
	return ret;
}

/* TCP and SDP take turns at being tried first, so that neither starves. */
static int accept_either(int fd, int sdp_listener, struct sockaddr *address, socklen_t *size,
			 int flags)
{
	static atomic_uint turn;
	bool sdp = turn++ % 2;
	int tries, ret;

	for (tries = 0; tries < 2; tries++, sdp = !sdp) {
		ret = sdp ? accept_sdp(fd, sdp_listener, address, size, flags) :
			    accept_if_ready(fd, address, size, flags);
		if (ret >= 0 || errno != EAGAIN)
			break;
	}
	return ret;
}

/*
 * accept() is restarted after a handler with SA_RESTART, but poll() never is, and it does not say
 * which signal came. So restart only if every handler has that flag.
 */
static bool all_handlers_restart(void)
{
	struct sigaction action;
	int number;

	for (number = 1; number < NSIG; number++)
		if (!sigaction(number, NULL, &action) && action.sa_handler != SIG_DFL &&
		    action.sa_handler != SIG_IGN && !(action.sa_flags & SA_RESTART))
			return false;
	return true;
}

/* Wait as a blocking accept() would. Returns false, with errno set, if that would have failed. */
static bool wait_for_client(int fd, int sdp_listener)
{
	struct pollfd both[] = { { .fd = fd, .events = POLLIN },
				 { .fd = sdp_listener, .events = POLLIN } };
	struct timeval rcvtimeo = {};
	socklen_t size = sizeof(rcvtimeo);
	struct timespec timeout;
	bool timed;
	int ready;

	getsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &rcvtimeo, &size);
	timed = rcvtimeo.tv_sec || rcvtimeo.tv_usec;
	timeout = (struct timespec) { rcvtimeo.tv_sec, rcvtimeo.tv_usec * 1000 };
	ready = libc()->ppoll(both, ARRAY_SIZE(both), timed ? &timeout : NULL, NULL);
	if (!ready)
		errno = EAGAIN;
	if (ready >= 0)
		return ready;
	ready = errno == EINTR && !timed && all_handlers_restart();
	errno = EINTR;
	return ready;
}

EXPORT int accept4(int fd, struct sockaddr *address, socklen_t *size, int flags)
{
	int sdp_listener, ret;

	while ((sdp_listener = sdp_listener_of(fd)) >= 0) {
		ret = accept_either(fd, sdp_listener, address, size, flags);
		if (ret >= 0 || errno != EAGAIN || (libc()->fcntl(fd, F_GETFL) & O_NONBLOCK) ||
		    !wait_for_client(fd, sdp_listener_of(fd)))
			return ret;
	}
	return libc()->accept4(fd, address, size, flags);
}

EXPORT int accept(int fd, struct sockaddr *address, socklen_t *size)
{
	return accept4(fd, address, size, 0);
}
