/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of "rdmacm check" share: the host's ports and addresses, and the findings. */
#ifndef RDMACM_CHECK_H
#define RDMACM_CHECK_H

#include "failure.h"

/* The values of a port's file "state" in sysfs. */
enum port_state { PORT_DOWN = 1, PORT_INIT, PORT_ARMED, PORT_ACTIVE };

struct port {
	struct link link;
	uint32_t transport;
	enum port_state state;
	bool is_siw;
	struct failure unusable;	/* has a reason if the port's QP 1 does not work */
};

/* An IP address of this host that is neither loopback nor link-local. */
struct local_address {
	struct address address;		/* with the length of its subnet's prefix */
	char text[INET6_ADDRSTRLEN];
	uint32_t ifindex;
	uint32_t vrf;
	uint32_t mtu;			/* of the interface */
	uint16_t hardware;		/* the interface's ARPHRD_ type */
	bool has_link;			/* the interface is up, and has a carrier */
	bool uses_arp;
	bool has_proxy;
	bool is_first;			/* it stands for its interface, on its port */
	const struct port *port;	/* NULL if RDMA does not serve it */
};

/* Each array ends with an entry of zeros. */
struct inventory {
	struct port *ports;
	struct local_address *addresses;	/* IPv4 first */
	size_t address_count;
};

/* inventory.c */
void take_inventory(struct inventory *inventory);
void free_inventory(struct inventory *inventory);
bool same_subnet(const struct local_address *a, const struct local_address *b);
/* Returns the first line of the file in a buffer that the next call overwrites, or else "". */
[[gnu::format(printf, 1, 2)]]
const char *read_first_line(const char *path_format, ...);

/* check.c */
enum verdict { VERDICT_OK, VERDICT_SKIPPED, VERDICT_WARNING, VERDICT_FAULT };

/* Begin the record of a finding. @port and @local may be NULL. */
void begin_finding(enum verdict verdict, const char *check, const struct port *port,
		   const struct local_address *local);
[[gnu::format(printf, 1, 2)]]
void advise(const char *format, ...);
void advise_on_failure(const struct failure *failure);
/* A failure with the details of @port and of @local, which may be NULL. */
struct failure failure_at(const struct port *port, const struct local_address *local);

/* check_loopback.c */
void check_loopback(const struct local_address *local, int timeout_ms);

/* check_traps.c; each reports either what it has found, or that all is well */
void check_arp(const struct inventory *inventory);
void check_mtus(const struct inventory *inventory);
void check_siw(const struct inventory *inventory);

#endif
