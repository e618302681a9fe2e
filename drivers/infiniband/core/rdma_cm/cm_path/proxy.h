/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMA_CM_PROXY_H
#define RDMA_CM_PROXY_H

#include <rdma/ib_cm.h>
#include <rdma/rdma_cm_options.h>

#include "../id.h"

/* A listener's endpoints, or a child's CA GUID. Constant once the id points to it. */
struct rcm_proxy {
	__be64 ca_guid;
	size_t count;
	struct rdma_cm_endpoint endpoints[];
};

/* NULL for most ids. */
static inline const struct rcm_proxy *rcm_proxy(struct rcm_id *id)
{
	/* Pairs with the store in proxy.c. */
	return smp_load_acquire(&id->proxy);
}

bool rcm_proxy_answers_for(struct rcm_id *listener, const struct sa_path_rec *path);
int rcm_proxy_reply(struct rcm_id *child, struct ib_cm_id *lower, struct ib_cm_rep_param *rep);

#endif /* RDMA_CM_PROXY_H */
