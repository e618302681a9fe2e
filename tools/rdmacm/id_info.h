/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's description of an id, and the filters that select ids. */
#ifndef RDMACM_ID_INFO_H
#define RDMACM_ID_INFO_H

#include "rdmacm.h"

#define STATE_NAME_SIZE	24
#define OWNER_NAME_SIZE	32

struct endpoint {
	struct address address;		/* an IP address or a GID; size 0 if unknown */
	char text[INET6_ADDRSTRLEN];
	uint32_t port;
};

/* Describes an id, or a request that was refused before it got one. Zero means "not known". */
struct id_info {
	struct endpoint local;
	struct endpoint peer;
	char state[STATE_NAME_SIZE];
	char owner[OWNER_NAME_SIZE];
	char device[DEVICE_NAME_SIZE];
	uint64_t service_id;
	uint64_t age_ns;
	uint32_t id;
	uint32_t pid;
	uint32_t uid;
	uint32_t ifindex;
	uint32_t vrf;
	uint32_t path_mtu;
	uint32_t port;
	uint32_t transport;
	uint32_t version;
	uint32_t port_space;
	uint32_t qp;
	uint32_t retries;
	uint32_t backlog;
	uint32_t waiting;
	bool has_uid;
	bool has_waiting;
	bool kernel;
	bool passive;
	bool datagram;
	bool acknowledged;
};

/* id_info.c */
extern const char * const transport_names[RDMA_CM_TRANSPORT_IWARP + 1];

void set_endpoint(struct endpoint *endpoint, const struct address *address, uint32_t port);
void read_id_info(const struct reply *reply, struct id_info *id_info);
const char *transport_name(uint32_t transport);
void show_endpoints(const struct id_info *id_info);
void show_device_info(const struct id_info *id_info);
void show_owner(const struct id_info *id_info);

/* show.c */
void show_id(const struct id_info *id_info);

/* filter.c */
#define FILTER_USAGE									\
	"where  FILTER := [ not ] TERM [ [ and | or ] FILTER ]\n"			\
	"       TERM   := { ( FILTER ) | state STATE | exclude STATE | id NUMBER |\n"	\
	"                   { src | dst } PREFIX | { sport | dport | port } [ OP ] PORT |\n" \
	"                   dev NETDEV | link DEVICE[/PORT] | owner NAME | pid PID |\n"	\
	"                   transport { infiniband | roce | iwarp } }\n"		\
	"       OP     := { eq | ne | lt | le | gt | ge }\n"

struct filter;

/* Parse all remaining words. Without any, this returns NULL, a filter that matches everything. */
struct filter *take_filter(struct words *words);
bool filter_matches(const struct filter *filter, const struct id_info *id_info);

#endif
