// SPDX-License-Identifier: GPL-2.0
/* The replacement of connect(): try SDP, and fall back to TCP if the rules allow that. */
#include <netinet/tcp.h>
#include <string.h>
#include <time.h>

#include "preload.h"

#define TIMED_OUT_HOSTS		64
#define BACKOFF_SECONDS		30

/*
 * The hosts on which SDP has timed out recently; they get TCP at once. @busy guards the list. A
 * thread that finds it set does not wait, but goes on without the list.
 */
static struct {
	bool busy;
	unsigned int next;
	struct timed_out_host {
		struct address address;
		time_t until;
	} hosts[TIMED_OUT_HOSTS];
} timed_out;

static time_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec;
}

/* This is no mutex, because the child of a fork could wait for that for ever. */
static bool try_lock_list(void)
{
	return !__atomic_test_and_set(&timed_out.busy, __ATOMIC_ACQUIRE);
}

static void unlock_list(void)
{
	__atomic_clear(&timed_out.busy, __ATOMIC_RELEASE);
}

static bool recently_timed_out(const union endpoint *remote)
{
	struct address address = endpoint_address(remote);
	const struct timed_out_host *host;
	time_t time = now();
	bool found = false;

	if (!try_lock_list())
		return false;
	for (host = timed_out.hosts; host < timed_out.hosts + TIMED_OUT_HOSTS; host++)
		found |= host->until > time && !memcmp(&host->address, &address, sizeof(address));
	unlock_list();
	return found;
}

static void record_timeout(const union endpoint *remote)
{
	if (!try_lock_list())
		return;
	timed_out.hosts[timed_out.next++ % TIMED_OUT_HOSTS] =
		(struct timed_out_host) { endpoint_address(remote), now() + BACKOFF_SECONDS };
	unlock_list();
}

static void close_if_open(int *fd)
{
	if (*fd >= 0)
		close_and_fail(*fd);
}

/* Returns 0 or an errno. SDP_CONNECT_TIMEOUT bounds the wait. */
static int connect_and_wait(int sdp, const union endpoint *remote, socklen_t size)
{
	struct pollfd done = { .fd = sdp, .events = POLLOUT };
	int timeout = get_rules()->timeout_ms, error;
	socklen_t error_size = sizeof(error);

	if (libc()->setsockopt(sdp, SOL_SDP, SDP_CONNECT_TIMEOUT, &timeout, sizeof(timeout)) ||
	    (libc()->connect(sdp, &remote->any, size) && errno != EINPROGRESS))
		return errno;
	while (libc()->poll(&done, 1, -1) < 0)
		if (errno != EINTR)
			return errno;
	return getsockopt(sdp, SOL_SOCKET, SO_ERROR, &error, &error_size) ? errno : error;
}

/*
 * This waits even for a non-blocking socket. After connect() has returned, the program may never
 * call into this library again, so there would be no chance to fall back to TCP.
 */
static int try_sdp(int fd, const union endpoint *remote, socklen_t size)
{
	[[gnu::cleanup(close_if_open)]] int sdp = make_sdp_socket(fd, true);
	int error = sdp < 0 ? errno : connect_and_wait(sdp, remote, size);
	int connected = sdp;

	if (error == ETIMEDOUT || error == EHOSTUNREACH)
		record_timeout(remote);
	if (error)
		return error;
	sdp = -1;
	return replace_socket(fd, connected) ? errno : 0;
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
	union endpoint remote;
	enum choice choice;
	int sdp, error;

	if (!read_endpoint(address, size, &remote) || !is_tcp_in_state(fd, TCP_CLOSE))
		return libc()->connect(fd, address, size);

	choice = rules_choose(get_rules(), ROLE_CONNECT, &remote);
	if (choice == USE_REFUSE)
		return refuse_for_bad_rule(ROLE_CONNECT, &remote);
	if (choice == USE_SDP) {
		sdp = make_sdp_socket(fd, true);
		error = sdp < 0 || replace_socket(fd, sdp) ? errno : 0;
		debug_log(ROLE_CONNECT, &remote, "SDP only", error);
		if (error)
			return -1;
	} else if (choice == USE_TCP) {
		debug_log(ROLE_CONNECT, &remote, "TCP, by rule", 0);
	} else if (recently_timed_out(&remote)) {
		debug_log(ROLE_CONNECT, &remote, "TCP, since SDP has lately timed out", 0);
	} else {
		error = try_sdp(fd, &remote, size < sizeof(remote) ? size : sizeof(remote));
		debug_log(ROLE_CONNECT, &remote, error ? "TCP" : "SDP", error);
		if (!error)
			return 0;
	}
	return libc()->connect(fd, address, size);
}
