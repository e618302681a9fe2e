/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMA_CM_DETOUR_H
#define RDMA_CM_DETOUR_H

#include "../transport/transport.h"

/* Which of a connection's two paths is being looked for. */
enum rcm_resolve_target {
	RCM_RESOLVE_CM_PATH = BIT(0),
	RCM_RESOLVE_DATA_PATH = BIT(1),
};

/**
 * struct rcm_cm_path - a connect that does not simply follow the id's route
 * @address: where the consumer wants CM messages to go, or of no family
 * @record: or along which path
 * @has_record: whether that is given
 * @overrules: the consumer has said one of these, or "direct", and no rule counts
 * @max_redirects: how many the consumer allows
 * @req: the request, kept for each new attempt
 * @data: its private data
 * @cm_path: where its messages go, if @apart
 * @cm_gid: the source entry for that, held; may be NULL
 * @apart: the two paths differ
 * @redirects: how many have been followed
 * @scout: an id of ours that is resolving an address for us
 * @goal: which paths take its result
 * @resolver_status: -EINPROGRESS, and then that result; the scout's handler sets it once,
 *	under the scout's own lock, before it tells the id's event queue
 *
 * The first five are set under the id's call_lock, before it connects. The rest
 * is under its handler_lock.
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

/* detour.c */
bool rcm_cm_path_wanted(struct rcm_id *id);
int rcm_cm_path_connect(struct rcm_id *id, struct ib_cm_id *lower, struct ib_cm_req_param *req);
int rcm_cm_path_send_req(struct rcm_id *id, struct ib_cm_id *lower);
void rcm_cm_path_set_route(struct rcm_cm_path *cm_path, const struct sa_path_rec *path,
			   const struct ib_gid_attr *gid);

/* scout.c */
bool rcm_is_resolver_id(const struct rcm_id *id);
int rcm_resolver_id_start(struct rcm_id *id, const union rcm_address *dst, u8 target);
void rcm_resolver_id_destroy(struct rcm_cm_path *cm_path);

/* redirect.c */
bool rcm_follow_redirect(struct rcm_id *id, struct ib_cm_id *lower,
			 const struct ib_cm_rej_event_param *rej, enum cm_reason *why);

#endif /* RDMA_CM_DETOUR_H */
