/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of cm_path/ share. The rest of rdma_cm uses hooks.h. */
#ifndef RDMA_CM_CM_PATH_H
#define RDMA_CM_CM_PATH_H

#include "../transport/ib.h"
#include "hooks.h"

/* Which of a connection's two paths takes the result of a resolver id. */
enum rcm_resolve_target {
	RCM_RESOLVE_CM_PATH = BIT(0),
	RCM_RESOLVE_DATA_PATH = BIT(1),
};

/**
 * struct rcm_cm_path - a connect whose REQ may not follow the id's route
 * @address: where the consumer wants CM messages to go, or of no family
 * @given_path: or the path along which it wants them to go
 * @has_given_path: @given_path is set
 * @overrides_rules: the consumer has set one of these, or AF_UNSPEC, so proxy rules do not apply
 * @max_redirects: how many redirects the consumer allows
 * @req: the request, kept for each new attempt
 * @data: its private data
 * @path: where its messages go, if @separate
 * @sgid_attr: the source GID entry of @path, held; may be NULL
 * @separate: the CM path differs from the data path
 * @redirects: how many have been followed
 * @resolver_id: a second id that is resolving an address for this one
 * @target: which paths take its result, as enum rcm_resolve_target
 * @resolver_status: -EINPROGRESS, and then that result. The handler of @resolver_id sets
 *	it once, under that id's handler_lock, before it queues this id's work.
 *
 * The first five are set under the id's call_lock, before it connects. Its handler_lock
 * guards the rest.
 */
struct rcm_cm_path {
	union rcm_address address;
	struct sa_path_rec given_path;
	bool has_given_path;
	bool overrides_rules;
	u8 max_redirects;

	struct ib_cm_req_param req;
	u8 data[IB_CM_REQ_PRIVATE_DATA_SIZE];
	struct sa_path_rec path;
	const struct ib_gid_attr *sgid_attr;
	bool separate;
	u8 redirects;
	struct rcm_id *resolver_id;
	u8 target;
	int resolver_status;
};

/* cm_path.c */
int rcm_cm_path_send_req(struct rcm_id *id, struct ib_cm_id *lower);
void rcm_cm_path_set_route(struct rcm_cm_path *cm_path, const struct sa_path_rec *path,
			   const struct ib_gid_attr *gid);

/* resolver_id.c */
int rcm_resolver_id_start(struct rcm_id *id, const union rcm_address *address, u8 target);
void rcm_resolver_id_destroy(struct rcm_cm_path *cm_path);

#endif /* RDMA_CM_CM_PATH_H */
