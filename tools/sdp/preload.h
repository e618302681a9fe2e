/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The preload library leaves socket() alone, so a program creates TCP sockets as usual.
 *
 * At connect(), an SDP socket replaces the TCP socket under the same descriptor. At listen(), the
 * TCP socket is paired with an SDP listener on a hidden descriptor, and every poll, select, epoll
 * and accept on the TCP listener covers that one too. I/O on connected sockets never passes
 * through the library.
 */
#ifndef SDP_PRELOAD_H
#define SDP_PRELOAD_H

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <unistd.h>
#include <rdma/sdp.h>

#include "rules.h"

#define EXPORT __attribute__((__visibility__("default")))

/* main.c */
/* The C library's own versions of the functions that this library replaces. */
struct libc {
	typeof(accept4) *accept4;
	typeof(close) *close;
	typeof(close_range) *close_range;
	typeof(closefrom) *closefrom;
	typeof(connect) *connect;
	typeof(dup) *dup;
	typeof(dup2) *dup2;
	typeof(dup3) *dup3;
	typeof(epoll_ctl) *epoll_ctl;
	typeof(fcntl) *fcntl;
	typeof(listen) *listen;
	typeof(poll) *poll;
	typeof(ppoll) *ppoll;
	typeof(pselect) *pselect;
	typeof(select) *select;
	typeof(setsockopt) *setsockopt;
	typeof(shutdown) *shutdown;
};

const struct libc *libc(void);
const struct rules *get_rules(void);
/* If SDP_DEBUG is set, print what became of a socket, and SDP's @error unless that is 0. */
void debug_log(enum role role, const union endpoint *where, const char *outcome, int error);
/* Returns -1, with errno set. */
int refuse_for_bad_rule(enum role role, const union endpoint *where);

/* descriptors.c */
/* A descriptor's membership of an epoll set, which has to be renewed if its socket changes. */
struct epoll_watch {
	int epoll_fd;
	struct epoll_event event;
};

/* Returns the SDP listener that is paired with the TCP listener @fd, or -1. */
int sdp_listener_of(int fd);
bool has_sdp_listeners(void);
/* On success, @sdp_listener has been moved to a hidden descriptor and closed. */
bool sdp_listener_attach(int fd, int sdp_listener);
void sdp_listener_detach(int fd);
/* All processes that share the listener share this lock. */
pthread_mutex_t *listener_accept_lock(int fd);
/*
 * SDP cannot replace a socket that has a second descriptor or is in a second epoll set, since
 * those would keep the TCP socket. Nor can it replace one that has an access control option which
 * SDP lacks.
 */
void keep_on_tcp(int fd);
bool must_stay_on_tcp(int fd);
/* Take @fd out of the epoll set that it last joined, if it is still there. */
bool epoll_watch_remove(int fd, struct epoll_watch *watch);
void epoll_watch_record(int fd, const struct epoll_watch *watch);

/* sockets.c */
/* Returns the value of an option of the level SOL_SOCKET, or -1 on error. */
int int_option(int fd, int name);
bool is_tcp_in_state(int fd, int state);
bool local_endpoint(int fd, union endpoint *local);
/* Returns a non-blocking SDP socket with the options and the local address of @fd, or -1. */
int make_sdp_socket(int fd, bool mapped_only);
/* Both of these close @sdp. */
int replace_socket(int fd, int sdp);
int close_and_fail(int sdp);

#endif
