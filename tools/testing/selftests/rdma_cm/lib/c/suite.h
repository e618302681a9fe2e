/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Runs a table of cases, each in a process of its own, and prints TAP. A
 * bystander keeps a connection open on the device throughout. A case passes
 * only if that connection still carries data afterwards, has seen no event, and
 * its ids are again the only ones on the device.
 */
#ifndef SUITE_H
#define SUITE_H

#include <sys/types.h>

#include "conn.h"

/* The case runs only if an argument selects it, for example as it crashes the stock modules. */
#define BY_NAME		BIT(8)
/* The case is left out on the stock modules, as only ours can pass it. */
#define OURS		BIT(9)

struct test_case {
	unsigned int on;	/* enum transport, BY_NAME and OURS */
	const char *name;
	void (*run)(int arg);
	int arg;
};

/* CASE(transports, name, function[, argument]) */
#define CASE(...)	{ .on = __VA_ARGS__ }

enum schedule {
	IN_TURN,
	SIDE_BY_SIDE,	/* each starts when the last has called let_next_start() */
};

/* Arguments after the options select the cases whose name holds one of them. */
int run_suite(int argc, char **argv, const struct test_case *cases, size_t count,
	      enum schedule schedule);
void let_next_start(void);
/* Waits for the process of a case. Returns true if the case has passed. */
bool finish_case(pid_t pid);

/*
 * A forked process that dies with its parent, and a socket to talk to it. Start
 * it before using librdmacm, whose files do not work across a fork.
 */
struct child {
	pid_t pid;
	int fd;
};

struct child child_start(void (*run)(int fd, int arg), int arg);
void child_kill(struct child child);
/* Waits for the child, which must succeed. */
void child_finish(struct child child);
/* Pass a number over a child's socket. ipc_recv() fails the case if the other end has exited. */
void ipc_send(int fd, int value);
int ipc_recv(int fd);

#endif
