/* SPDX-License-Identifier: GPL-2.0 */
/* The devices and addresses that the calling script has set up, and helpers to inspect them. */
#ifndef TEST_ENV_H
#define TEST_ENV_H

#include "addr.h"

enum transport {
	ROCE = BIT(0),
	IWARP = BIT(1),
	IB = ROCE,	/* InfiniBand's suites are run on nothing else */
	BOTH = ROCE | IWARP,
};

struct test_env {
	const char *device;	/* -d: the RDMA device under test */
	union addr addr;	/* -a: its IPv4 address */
	union addr addr2;	/* -b: another IPv4 address */
	union addr addr6;	/* -6: its IPv6 address */
	const char *spare_netdev; /* -i: a netdev without an RDMA device */
	union addr spare_addr;	/* -s: its IPv4 address */
	const char *peer_netns;	/* -n: where scripted peers live; see peer_socket() */
	enum transport transport;
	int device_index;
	__be64 guid;
};

extern struct test_env env;

/* Returns the index of the first argument that is not an option. */
int env_init(int argc, char **argv);

/* The number of ids that "rdma resource show cm_id" lists for the device. */
int env_count_ids(void);

/* A number from a sysfs or procfs file. */
__printf(1, 2) long read_number(const char *path_fmt, ...);
__printf(2, 3) void write_file(const char *path, const char *fmt, ...);
/* Runs a shell command, which must succeed. */
__printf(1, 2) void shell(const char *fmt, ...);
/* One of the counters under ports/1 of a device, such as "cm_tx_msgs/req". */
long cm_counter(const char *device, const char *name);

/* Moves this thread to a namespace of "ip netns". Returns a descriptor for leave_netns(). */
int enter_netns(const char *name);
void leave_netns(int home);

/*
 * A socket of the given type in the peers' namespace, bound to @port of an
 * address that no earlier case has used, so that it sees no stray messages.
 * That namespace owns the upper half of the /18 around env.addr.
 */
int peer_socket(int type, int port, union addr *addr);
/* An address on the device's link that nobody has. */
union addr absent_addr(void);

#endif
