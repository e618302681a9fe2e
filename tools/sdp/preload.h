/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A program makes TCP sockets as ever. At connect(), an SDP socket takes the
 * descriptor's place. At listen(), the TCP socket gets a twin: an SDP listener on
 * a descriptor that the program does not know of, which every wait for the one
 * also watches. Connected sockets never pass through here.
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
/* The C library's functions of the names that we export. */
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
/* Under SDP_DEBUG, say what became of a socket, and why if @error is not 0. */
void debug_log(enum role role, const union endpoint *where, const char *outcome, int error);
/* Returns -1, with errno set. */
int refuse_for_bad_rule(enum role role, const union endpoint *where);

/* descriptors.c */
struct epoll_watch {
	int epoll_fd;
	struct epoll_event event;
};

/* The descriptor of the twin, or -1. */
int sdp_listener_of(int fd);
bool has_sdp_listeners(void);
/* Takes @twin if it returns true. */
bool sdp_listener_attach(int fd, int sdp_listener);
void sdp_listener_detach(int fd);
/* One for all processes that share the listener. */
pthread_mutex_t *listener_accept_lock(int fd);
/*
 * An SDP socket cannot stand in for one that has a second descriptor or epoll set, which
 * would keep the TCP socket, or that has a guard which SDP lacks.
 */
void keep_on_tcp(int fd);
bool must_stay_on_tcp(int fd);
/* Take @fd out of the epoll set that it last joined, if it is still there. */
bool epoll_watch_remove(int fd, struct epoll_watch *watch);
void epoll_watch_record(int fd, const struct epoll_watch *watch);

/* sockets.c */
/* Of SOL_SOCKET; -1 if there is none. */
int int_option(int fd, int name);
bool is_tcp_in_state(int fd, int state);
bool local_endpoint(int fd, union endpoint *local);
/* An SDP socket that is set up and bound as @fd is, and does not block; or -1. */
int make_sdp_socket(int fd, bool mapped_only);
/* Both close @sdp. */
int replace_socket(int fd, int sdp);
int close_and_fail(int sdp);

#endif
