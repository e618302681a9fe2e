/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that the rest of rdma_cm may call in cm_path/: connections whose CM messages go
 * elsewhere than their data. For a plain connection, only the inline tests here run.
 */
#ifndef RDMA_CM_CM_PATH_HOOKS_H
#define RDMA_CM_CM_PATH_HOOKS_H

#include <rdma/ib_cm.h>

#include "../route/roce_policy.h"

/* Has the id any option for its CM path, or does a proxy rule match its destination? */
static inline bool rcm_cm_path_in_use(struct rcm_id *id)
{
	struct rcm_prefix via;

	return id->cm_path || rcm_policy_find_proxy(rcm_net(id), rcm_dst(&id->pub), &via);
}

/* NULL unless the id is a proxy's listener, or a child that has been given an identity. */
static inline const struct rcm_proxy *rcm_proxy(struct rcm_id *id)
{
	/* Pairs with the store in rcm_proxy_install(). */
	return smp_load_acquire(&id->proxy);
}

/* cm_path.c */
bool rcm_cm_path_wanted(struct rcm_id *id);
int rcm_cm_path_connect(struct rcm_id *id, struct ib_cm_id *lower, struct ib_cm_req_param *req);
void rcm_cm_path_free(struct rcm_id *id);

/* proxy.c */
bool rcm_proxy_answers_for(struct rcm_id *listener, const struct sa_path_rec *path);
int rcm_proxy_reply(struct rcm_id *child, struct ib_cm_id *lower, struct ib_cm_rep_param *rep);

/* redirect.c */
bool rcm_follow_redirect(struct rcm_id *id, struct ib_cm_id *lower,
			 const struct ib_cm_rej_event_param *rej, enum cm_reason *why);

/* resolver_id.c */
int rcm_resolver_id_complete(struct rcm_id *id);

#endif /* RDMA_CM_CM_PATH_HOOKS_H */
