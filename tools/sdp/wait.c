// SPDX-License-Identifier: GPL-2.0
/*
 * The replacements of poll(), select() and epoll_ctl(). A program that waits for a TCP listener
 * also waits for the SDP listener that is paired with it.
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "preload.h"

#define NS_PER_S 1000000000L

EXPORT int epoll_ctl(int epoll_fd, int op, int fd, struct epoll_event *event)
{
	int sdp_listener = sdp_listener_of(fd);

	if (libc()->epoll_ctl(epoll_fd, op, fd, event))
		return -1;
	epoll_watch_record(fd,
			   op == EPOLL_CTL_DEL ? NULL : &(struct epoll_watch) { epoll_fd, *event });
	/* With the same user data, the SDP listener's events look like the TCP listener's. */
	if (sdp_listener >= 0)
		libc()->epoll_ctl(epoll_fd, op, sdp_listener, event);
	return 0;
}

static bool polls_listener(struct pollfd *fds, nfds_t count)
{
	while (has_sdp_listeners() && count--)
		if (sdp_listener_of(fds[count].fd) >= 0)
			return true;
	return false;
}

static void free_array(void *array)
{
	free(*(void **)array);
}

/* Poll a copy of the program's array, with an entry appended for each SDP listener. */
static int poll_with_sdp(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
			 const sigset_t *mask)
{
	[[gnu::cleanup(free_array)]] struct pollfd *all = calloc(2 * count, sizeof(*all));
	[[gnu::cleanup(free_array)]] nfds_t *listener = calloc(count, sizeof(*listener));
	nfds_t i, sdp_listeners = 0;
	int ready = 0;

	if (!all || !listener)
		return -1;
	memcpy(all, fds, count * sizeof(*all));
	for (i = 0; i < count; i++) {
		all[count + sdp_listeners] =
			(struct pollfd) { sdp_listener_of(fds[i].fd), fds[i].events, 0 };
		listener[sdp_listeners] = i;
		sdp_listeners += all[count + sdp_listeners].fd >= 0;
	}
	if (libc()->ppoll(all, count + sdp_listeners, timeout, mask) < 0)
		return -1;
	for (i = 0; i < sdp_listeners; i++)
		all[listener[i]].revents |= all[count + i].revents & (POLLIN | POLLRDNORM);
	for (i = 0; i < count; i++) {
		fds[i].revents = all[i].revents;
		ready += !!all[i].revents;
	}
	return ready;
}

EXPORT int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
		 const sigset_t *mask)
{
	if (polls_listener(fds, count))
		return poll_with_sdp(fds, count, timeout, mask);
	return libc()->ppoll(fds, count, timeout, mask);
}

EXPORT int poll(struct pollfd *fds, nfds_t count, int ms)
{
	struct timespec timeout = { ms / 1000, ms % 1000 * 1000000L };

	if (polls_listener(fds, count))
		return poll_with_sdp(fds, count, ms < 0 ? NULL : &timeout, NULL);
	return libc()->poll(fds, count, ms);
}

/* Programs that are built with _FORTIFY_SOURCE call these two instead. */
EXPORT int __poll_chk(struct pollfd *fds, nfds_t count, int ms, size_t array_size)
{
	if (count > array_size / sizeof(*fds))
		abort();
	return poll(fds, count, ms);
}

EXPORT int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
		       const sigset_t *mask, size_t array_size)
{
	if (count > array_size / sizeof(*fds))
		abort();
	return ppoll(fds, count, timeout, mask);
}

static bool is_set(int fd, const fd_set *set)
{
	return set && FD_ISSET(fd, set);
}

static bool selects_listener(int count, const fd_set *readable)
{
	while (has_sdp_listeners() && count-- > 0)
		if (sdp_listener_of(count) >= 0 && is_set(count, readable))
			return true;
	return false;
}

/*
 * The kernel reads a set only as far as the descriptor table goes, so programs get away
 * with passing their limit on open files beside a plain fd_set.
 */
static int clamp_to_fd_table(int count)
{
	FILE *status = count > FD_SETSIZE ? fopen("/proc/self/status", "re") : NULL;
	int size = count;
	char line[128];

	if (!status)
		return count;
	while (fgets(line, sizeof(line), status) && sscanf(line, "FDSize: %d", &size) != 1)
		;
	fclose(status);
	return size < count ? size : count;
}

/* This uses poll, since the program's sets may be too small for a hidden descriptor. */
static int select_with_sdp(int count, fd_set *sets[3], const struct timespec *timeout,
			   const sigset_t *mask)
{
	static const short asked[] = { POLLIN, POLLOUT, POLLPRI };
	static const short satisfied_by[] = { POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR,
					      POLLPRI };
	[[gnu::cleanup(free_array)]] struct pollfd *fds = calloc(count, sizeof(*fds));
	int fd, set, used = 0, ready = 0;
	struct pollfd *one;

	if (!fds)
		return -1;
	for (fd = 0; fd < count; fd++) {
		fds[used].fd = fd;
		for (set = 0; set < 3; set++)
			fds[used].events |= is_set(fd, sets[set]) ? asked[set] : 0;
		used += !!fds[used].events;
	}
	if (poll_with_sdp(fds, used, timeout, mask) < 0)
		return -1;
	for (one = fds; one < fds + used; one++) {
		if (one->revents & POLLNVAL) {
			errno = EBADF;
			return -1;
		}
	}
	for (one = fds; one < fds + used; one++) {
		for (set = 0; set < 3; set++) {
			if (!(one->events & asked[set]))
				continue;
			if (one->revents & satisfied_by[set])
				ready++;
			else
				FD_CLR(one->fd, sets[set]);
		}
	}
	return ready;
}

EXPORT int pselect(int count, fd_set *readable, fd_set *writable, fd_set *urgent,
		   const struct timespec *timeout, const sigset_t *mask)
{
	if (!selects_listener(count, readable))
		return libc()->pselect(count, readable, writable, urgent, timeout, mask);
	return select_with_sdp(clamp_to_fd_table(count), (fd_set *[]){ readable, writable, urgent },
			       timeout, mask);
}

static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

/* Like Linux's own select(), this stores the remaining time in @timeout. */
EXPORT int select(int count, fd_set *readable, fd_set *writable, fd_set *urgent,
		  struct timeval *timeout)
{
	long long left, end;
	int ready;

	if (!selects_listener(count, readable))
		return libc()->select(count, readable, writable, urgent, timeout);
	if (!timeout || timeout->tv_sec > INT_MAX)
		return pselect(count, readable, writable, urgent, NULL, NULL);
	left = timeout->tv_sec * NS_PER_S + timeout->tv_usec * 1000LL;
	end = now_ns() + left;
	ready = pselect(count, readable, writable, urgent,
			&(struct timespec) { left / NS_PER_S, left % NS_PER_S }, NULL);
	left = end - now_ns();
	*timeout = left < 0 ? (struct timeval) {} :
			      (struct timeval) { left / NS_PER_S, left % NS_PER_S / 1000 };
	return ready;
}
