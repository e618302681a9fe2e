/* SPDX-License-Identifier: GPL-2.0 */
/* A host for the port mapper's logic: it records what is sent, and its clock is the test's. */
#ifndef FAKE_HOST_H
#define FAKE_HOST_H

#include "expect.h"

#include <rdmapmd/mapper.h>

#define OWN_IP			"192.0.2.1"
#define OWN_INTERFACE		2
#define FIRST_RESERVED_PORT	50000

#define EXPECT_AT(got, want)	EXPECT_MEM(endpoint_text(got).text, want, sizeof(want))

/* For each kind of output, this records how many there were, and the last one. */
struct fake_host {
	unsigned int sends, tells, logs;
	struct path path;
	struct datagram sent;
	struct message told;
	char log[256];
	int reserved;
	uint16_t last_reserved;
	uint64_t last_random;
	bool no_free_port;
};

extern struct fake_host host;
extern struct mapper mapper;

/* "192.0.2.1", "192.0.2.1:80", "2001:db8::1" or "[2001:db8::1]:80" */
struct endpoint at(const char *text);
/* Returns an address, with a port, that a remote host could have. */
struct endpoint random_endpoint(u64 *random, int family);
struct config *settings(const char *text);
/* Starts a new mapper with this configuration, in place of the last. */
void boot(const char *config);
/* Runs the clock as the daemon's loop does: from each deadline to the next. */
void pass(int64_t ms);
void deliver(const char *from, const char *to, struct datagram datagram);
void from_kernel(struct message message);

#endif /* FAKE_HOST_H */
