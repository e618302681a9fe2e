/* SPDX-License-Identifier: GPL-2.0 */
/* Address and route resolution: from a destination to a port, a GID entry and a path record. */
#ifndef RDMA_CM_ROUTE_H
#define RDMA_CM_ROUTE_H

#include "../core.h"

struct ib_cm_event;
struct ib_cm_req_param;

/* addr.c */
int rcm_addr_complete(struct rcm_id *id);
void rcm_lookup_cancel(struct rcm_id *id);

/* service.c */
#ifdef CM_WITH_IB_SERVICE
int rcm_service_complete(struct rcm_id *id);
void rcm_service_query_end(struct rcm_id *id);
void rcm_service_records_free(struct rcm_id *id);
#else
static inline int rcm_service_complete(struct rcm_id *id) { return 0; }
static inline void rcm_service_query_end(struct rcm_id *id) { }
static inline void rcm_service_records_free(struct rcm_id *id) { }
#endif

/* source.c */

/* How well a port suits, if at all: a search ends at the first that is RCM_BEST. */
enum rcm_fit { RCM_UNFIT, RCM_USABLE, RCM_BEST };

typedef enum rcm_fit (*rcm_try_port_fn)(struct rcm_device *dev, u32 port_num, void *query,
					struct rcm_source *source);

int rcm_source_search(struct net *net, u8 node_type, rcm_try_port_fn try_port, void *query,
		      struct rcm_source *source);
bool rcm_port_is_active(struct ib_device *ibdev, u32 port_num);
void rcm_source_put(struct rcm_source *source);
int rcm_source_find_entry(struct rcm_source *source, const union rcm_address *address,
			  const struct rdma_dev_addr *dev_addr, enum ib_gid_type type);
int rcm_source_by_address(const union rcm_address *address, const struct rdma_dev_addr *dev_addr,
			  u8 node_type, struct rcm_source *source);
u32 rcm_iwarp_port_for(struct ib_device *ibdev, struct net_device *ndev);
bool rcm_may_use(struct rcm_id *id, struct ib_device *ibdev);
int rcm_source_for_loopback(struct rcm_id *id, struct rcm_source *source);
int rcm_source_for_gid(struct rcm_id *id, const struct sockaddr_ib *dst,
		       struct rcm_source *source);
void rcm_source_hold(struct rcm_source *source, struct rcm_device *dev, u32 port_num,
		     const struct ib_gid_attr *gid);

/* path.c */
void rcm_set_path(struct rcm_id *id, const struct sa_path_rec *path);
int rcm_set_alternate_path(struct rcm_id *id, const struct sa_path_rec *path);
int rcm_route_complete(struct rcm_id *id);
void rcm_route_free(struct rcm_id *id);

/* sa_cache.c */
extern struct ib_sa_client rcm_sa_client;

enum cm_reason rcm_sa_reason(int status);

/* path_query.c */
int rcm_path_query_start(struct rcm_id *id, unsigned long timeout_ms, bool *done);
int rcm_path_query_finish(struct rcm_id *id);
void rcm_path_query_req_sent(struct rcm_id *id, const struct ib_cm_req_param *req);
void rcm_path_query_peer_responded(struct rcm_id *id, const struct ib_cm_event *event);
int rcm_path_query_recheck(struct rcm_id *id);
void rcm_path_query_end(struct rcm_id *id);

/* neigh.c */
int rcm_notifiers_init(void);
void rcm_notifiers_exit(void);
void rcm_queue_follow_netdevs(void);
void rcm_neigh_watch(struct rcm_id *id);
void rcm_neigh_unwatch(struct rcm_id *id);

#endif /* RDMA_CM_ROUTE_H */
