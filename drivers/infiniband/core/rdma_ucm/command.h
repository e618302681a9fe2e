/* SPDX-License-Identifier: GPL-2.0 */
/* A command that userspace has written, and the handlers of all commands. */
#ifndef RDMA_UCM_COMMAND_H
#define RDMA_UCM_COMMAND_H

#include "id.h"

/* The flags of the only kind of path record that userspace gives or gets. */
#define UCM_PATH_FLAGS (IB_PATH_GMP | IB_PATH_PRIMARY | IB_PATH_BIDIRECTIONAL)

/*
 * One command as copied from userspace, and the reply that is copied back. It lives on the stack
 * of the writing thread, so it needs no lock.
 */
struct ucm_command {
	struct ucm_file *file;
	/* The id that the command names, locked; only if its entry in the table asks for that. */
	struct ucm_id *id;
	u16 in_len;
	u16 out_len;
	/* How much of @out to copy back after success. */
	size_t reply_len;
	/* A reply that is too large for @out, from kvmalloc(). It is freed with the command. */
	void *large_reply;
	union {
		struct rdma_ucm_create_id create_id;
		struct rdma_ucm_destroy_id destroy_id;
		struct rdma_ucm_bind_ip bind_ip;
		struct rdma_ucm_bind bind;
		struct rdma_ucm_resolve_ip resolve_ip;
		struct rdma_ucm_resolve_addr resolve_addr;
		struct rdma_ucm_resolve_route resolve_route;
		struct rdma_ucm_query query;
		struct rdma_ucm_connect connect;
		struct rdma_ucm_listen listen;
		struct rdma_ucm_accept accept;
		struct rdma_ucm_reject reject;
		struct rdma_ucm_disconnect disconnect;
		struct rdma_ucm_init_qp_attr init_qp_attr;
		struct rdma_ucm_get_event get_event;
		struct rdma_ucm_set_option set_option;
		struct rdma_ucm_notify notify;
		struct rdma_ucm_join_ip_mcast join_ip_mcast;
		struct rdma_ucm_join_mcast join_mcast;
		struct rdma_ucm_migrate_id migrate_id;
#ifdef CM_WITH_SERVICE_COMMAND
		struct rdma_ucm_resolve_ib_service resolve_ib_service;
#endif
#ifdef CM_WITH_USER_EVENTS
		struct rdma_ucm_write_cm_event write_cm_event;
#endif
		/* Every command with a reply, except CREATE_ID, begins with the reply's address. */
		__aligned_u64 response;
	} in;
	union {
		struct rdma_ucm_destroy_id_resp destroy_id;
		struct rdma_ucm_migrate_resp migrate_id;
		struct rdma_ucm_query_route_resp route;
		struct rdma_ucm_query_addr_resp addr;
		struct ib_uverbs_qp_attr qp_attr;
	} out;
	bool nonblocking;
};

/* The sysctl net.rdma_ucm.max_backlog. */
extern int ucm_max_backlog;

int ucm_copy_reply(u64 address, const void *reply, size_t len);
int ucm_prepare_listen(struct ucm_id *id, int backlog);
int ucm_finish_listen(struct ucm_id *id, int status);

/* The handlers, which the table in file.c calls. */
int ucm_create_id(struct ucm_command *command);
int ucm_destroy_id(struct ucm_command *command);
int ucm_migrate_id(struct ucm_command *command);
int ucm_get_event(struct ucm_command *command);
int ucm_write_cm_event(struct ucm_command *command);
int ucm_bind_ip(struct ucm_command *command);
int ucm_bind(struct ucm_command *command);
int ucm_resolve_ip(struct ucm_command *command);
int ucm_resolve_addr(struct ucm_command *command);
int ucm_resolve_ib_service(struct ucm_command *command);
int ucm_resolve_route(struct ucm_command *command);
int ucm_listen(struct ucm_command *command);
int ucm_connect(struct ucm_command *command);
int ucm_accept(struct ucm_command *command);
int ucm_reject(struct ucm_command *command);
int ucm_disconnect(struct ucm_command *command);
int ucm_notify(struct ucm_command *command);
int ucm_query_route(struct ucm_command *command);
int ucm_query(struct ucm_command *command);
int ucm_init_qp_attr(struct ucm_command *command);
int ucm_set_option(struct ucm_command *command);
int ucm_join_ip_mcast(struct ucm_command *command);
int ucm_join_mcast(struct ucm_command *command);
int ucm_leave_mcast(struct ucm_command *command);

#endif /* RDMA_UCM_COMMAND_H */
