/* SPDX-License-Identifier: GPL-2.0 */
/* hcasim's fabric, as lib/sh/fabric.sh has set it up, and ids that suit it. */
#ifndef FABRIC_H
#define FABRIC_H

#include <rdma/rdma_cm_options.h>

#include "conn.h"

#define DEFAULT_PKEY	0xffff
#define NO_PORT		0

#define CM_REQ		"class=7 attribute=0x10"
#define CM_REJ		"class=7 attribute=0x12"
#define CM_REP		"class=7 attribute=0x13"
#define CM_RTU		"class=7 attribute=0x14"
#define CM_DREQ		"class=7 attribute=0x15"
#define CM_DREP		"class=7 attribute=0x16"
#define SA_PATH		"hca=sm class=3 attribute=0x35"
#define SA_GROUP	"hca=sm class=3 attribute=0x38"

/* Call this at the start of a case. It removes earlier cases' faults and empties the trace. */
void fabric_reset(void);
/* Runs a function of lib/sh/fabric.sh. */
__printf(1, 2) void fabric_do(const char *fmt, ...);

/* As "fault" in lib/sh/fabric/faults.sh; the settings are words such as count=1. */
__printf(3, 4) void fault(const char *name, const char *action, const char *fmt, ...);
long fault_hits(const char *name);
void fault_await(const char *name, long hits);
void fault_clear(const char *name);

int port_lid(const char *hca, int port);
union ibv_gid port_gid(const char *hca, int port);
/* An AF_IB address of the port space @ps; with NO_PORT, any port of it. */
union addr addr_ib(union ibv_gid gid, int pkey, enum rdma_port_space ps, int port);
/* Converts a path that librdmacm has resolved to the wire's format. */
struct ibv_path_record path_record(const struct ibv_sa_path_rec *path);
int id_set_path(struct rdma_cm_id *id, struct ibv_path_record record);

/* Returns an id in the peer's namespace, which the option -n names. */
struct rdma_cm_id *peer_id_new(enum rdma_port_space ps);
struct rdma_cm_id *peer_listening(enum rdma_port_space ps, union addr addr);
/* Returns an id in RDMA_PS_IB, bound to @addr. Only rdma_create_ep() can choose its QP type. */
struct rdma_cm_id *id_of_type(enum ibv_qp_type type, union addr addr);

#define id_set_cm_option(id, name, value) ({						\
	__auto_type _value = value;							\
											\
	rdma_set_option(id, RDMA_OPTION_CM, RDMA_OPTION_CM_##name, _value, sizeof(*_value)); \
})

/* Connects an id whose route is resolved, with QPs on both ends. */
struct pair pair_connect(struct rdma_cm_id *client, struct rdma_cm_id *listener);

#endif
