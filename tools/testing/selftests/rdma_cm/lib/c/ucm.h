/* SPDX-License-Identifier: GPL-2.0 */
/* Commands written straight to /dev/infiniband/rdma_cm, with no library to vet them. */
#ifndef UCM_H
#define UCM_H

#include "conn.h"

#include <rdma/rdma_cma_abi.h>

#define UCM_DEVICE	"/dev/infiniband/rdma_cm"
/* What a reply buffer holds where the kernel has not written. */
#define UNWRITTEN	0xa5
/* The ABI's answer to an unknown command or option. */
#define UCM_UNSUPPORTED ENOSYS

/* What newer kernels have added. The host's librdmacm is too old to declare it. */
enum {
	UCM_CMD_RESOLVE_IB_SERVICE = UCMA_CMD_JOIN_MCAST + 1,
	UCM_CMD_WRITE_CM_EVENT,
	UCM_MAX_COMMANDS,
};

enum {
	UCM_EVENT_ADDRINFO_RESOLVED = RDMA_CM_EVENT_TIMEWAIT_EXIT + 1,
	UCM_EVENT_ADDRINFO_ERROR,
	UCM_EVENT_USER,
	UCM_EVENT_INTERNAL,
};

#define UCM_QUERY_IB_SERVICE	(UCMA_QUERY_GID + 1)
#define UCM_SERVICE_BY_ID	BIT(0)
#define UCM_SERVICE_BY_NAME	BIT(1)

struct ucm_resolve_ib_service {
	struct ucma_abi_cmd_hdr hdr;
	uint32_t id;
	uint32_t reserved;
	uint64_t service_id;
	char name[64];
	uint32_t flags;
	uint32_t reserved2;
};

struct ucm_write_cm_event {
	struct ucma_abi_cmd_hdr hdr;
	uint32_t id;
	uint32_t reserved;
	uint32_t event;
	int32_t status;
	union {
		struct ucma_abi_conn_param conn;
		struct ucma_abi_ud_param ud;
		uint64_t arg;
	};
};

struct handle {
	int fd;
	uint32_t id;
};

/* One command and the room for its reply. Each member of the first union starts with hdr. */
struct command {
	union {
		struct ucma_abi_cmd_hdr hdr;
		struct ucma_abi_create_id create;
		struct ucma_abi_destroy_id destroy;
		struct ucma_abi_bind_ip bind_ip;
		struct ucma_abi_resolve_ip resolve_ip;
		struct ucma_abi_resolve_route route;
		struct ucma_abi_query query;
		struct ucma_abi_connect connect;
		struct ucma_abi_listen listen;
		struct ucma_abi_accept accept;
		struct ucma_abi_reject reject;
		struct ucma_abi_disconnect disconnect;
		struct ucma_abi_init_qp_attr qp_attr;
		struct ucma_abi_get_event get_event;
		struct ucma_abi_set_option option;
		struct ucma_abi_notify notify;
		struct ucma_abi_join_ip_mcast join_ip;
		struct ucma_abi_migrate_id migrate;
		struct ucma_abi_bind bind;
		struct ucma_abi_resolve_addr resolve;
		struct ucma_abi_join_mcast join;
		struct ucm_resolve_ib_service service;
		struct ucm_write_cm_event write;
	};
	int fd;
	union {
		uint8_t bytes[1024];
		uint32_t id;
		uint32_t events_reported;
		struct ucma_abi_event_resp event;
		struct ucma_abi_query_route_resp route;
		struct ucma_abi_query_addr_resp addr;
		struct ucma_abi_query_path_resp path;
		struct ib_uverbs_qp_attr qp_attr;
	} reply;
};

/*
 * A well-formed command about @handle, to be adjusted and then submitted. It
 * binds or resolves env.addr, joins mcast_group() and sets the ToS.
 */
#define COMMAND(op, handle)	command_new(UCMA_CMD_##op, handle)
#define UCM_EXPECT(fd, type, status) ucm_expect(HERE, fd, RDMA_CM_EVENT_##type, status)

/* How many commands the running kernel has: UCM_MAX_COMMANDS, or two fewer. */
int command_count(void);
struct command *command_new(int op, struct handle handle);
/* Returns -1 with errno, or 0 after checking that no more than hdr.out was written. */
int submit(struct command *cmd);
const char *command_name(int op);
/* False for the commands that name no id, or a group in its place. */
bool command_takes_id(int op);
/* Every command that uses an id, but for DESTROY_ID and MIGRATE_ID, fails with @err. */
void check_all_commands_fail(struct handle handle, int err);
union addr mcast_group(void);

/* Opens the device, non-blocking. */
int ucm_open(void);
struct handle ucm_create(int fd, enum rdma_port_space ps, uint64_t uid);
/* Returns events_reported. */
int ucm_destroy(struct handle handle);
int ucm_bind(struct handle handle, union addr addr);
/* Binds to a free port of @addr, listens, and returns the address with that port. */
union addr ucm_listen(struct handle handle, union addr addr, int backlog);
int ucm_resolve_addr(struct handle handle, union addr dst);
/* Resolves address and route, and reads both events. */
void ucm_resolve(struct handle handle, union addr dst);
struct ucma_abi_event_resp ucm_expect(const char *where, int fd, enum rdma_cm_event_type type,
				      int status);

/* The file has no event to read. */
void expect_no_event(int fd);
/* Returns a QP number for CONNECT or ACCEPT: a fake one on RoCE, a new QP's on iWARP. */
uint32_t ucm_qpn(void);
/* A thread's older QPs are destroyed, since the mappings of a process are limited. */
#define UCM_KEPT_QPS 256

#endif
