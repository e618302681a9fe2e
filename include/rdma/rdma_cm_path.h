/* SPDX-License-Identifier: GPL-2.0 */
/* Connections whose CM messages go elsewhere than their data: proxies and redirection. */
#ifndef RDMA_CM_PATH_H
#define RDMA_CM_PATH_H

#include <rdma/rdma_cm.h>
#include <rdma/rdma_cm_options.h>

/* The side that connects */
int rdma_set_cm_address(struct rdma_cm_id *id, const struct sockaddr *address);
int rdma_set_cm_path(struct rdma_cm_id *id, const struct sa_path_rec *path);
int rdma_set_max_redirects(struct rdma_cm_id *id, unsigned int count);

/* The side that answers */
int rdma_set_proxy_for(struct rdma_cm_id *id, const struct rdma_cm_endpoint *endpoints,
		       size_t count);
int rdma_set_proxy_identity(struct rdma_cm_id *id, const struct rdma_cm_identity *identity);
int rdma_redirect(struct rdma_cm_id *id, const struct rdma_cm_redirect *target);

#endif /* RDMA_CM_PATH_H */
