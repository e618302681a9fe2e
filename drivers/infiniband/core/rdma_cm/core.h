/* SPDX-License-Identifier: GPL-2.0 */
/* The functions of this folder's files that have no header of their own. */
#ifndef RDMA_CM_CORE_H
#define RDMA_CM_CORE_H

#include "device.h"
#include "event.h"

/* abort.c */
int rcm_abort(struct rcm_id *id, enum cm_reason reason, int status);
void rcm_abort_watch(struct rcm_id *id);
int rcm_kill(struct net *net, u32 serial);
int rcm_kill_now(struct rcm_id *id);
int rcm_keepalive_apply(struct rcm_id *id);
void rcm_keepalive_set_default(struct net *net, u32 period_ms);

static inline bool rcm_keepalive_is_valid(u32 period_ms)
{
	return !period_ms ||
	       (period_ms >= RDMA_CM_MIN_KEEPALIVE_MS && period_ms <= RDMA_CM_MAX_TIMEOUT_MS);
}

/* bind.c */
bool rcm_may_bind_nonlocal(struct rcm_id *id, const union rcm_address *address);
int rcm_bind(struct rcm_id *id, union rcm_address *src, const union rcm_address *dst);

/* listen.c */
extern struct mutex rcm_wildcards_lock;

void rcm_wildcards_add_device(struct rcm_device *dev);
void rcm_wildcards_follow_netdevs(void);
void rcm_wildcards_take_device(struct rcm_device *dev, struct list_head *taken);
void rcm_wildcards_destroy(struct list_head *taken);
void rcm_wildcard_stop(struct rcm_id *listener);
int rcm_offer_child(struct rcm_id *child, struct rcm_source *source, void *conn,
		    struct rdma_cm_event *event);

/* options.c */
struct rcm_options rcm_options(struct rcm_id *id);

/* qp.c */
int rcm_qp_advance(struct rcm_id *id, void *conn, enum ib_qp_state last,
		   const struct rdma_conn_param *depths);
int rcm_qp_to_error(struct rcm_id *id);
bool rcm_qp_has_failed(struct rcm_id *id);
void rcm_qp_force_error(struct rcm_id *id, void *conn);

/* timeout.c; all but the last two need handler_lock */
int rcm_timeout_prepare(struct rcm_id *id);
void rcm_timeout_start(struct rcm_id *id, int timeout_ms);
int rcm_timeout_start_disconnect(struct rcm_id *id);
void rcm_timeout_note_state(struct rcm_id *id, enum rcm_state state);
int rcm_timeout_expired(struct rcm_id *id);
u32 rcm_timeout_ms(struct rcm_id *id);
void rcm_timeout_free(struct rcm_id *id);

/* configfs.c */
#if IS_ENABLED(CONFIG_INFINIBAND_ADDR_TRANS_CONFIGFS)
int rcm_configfs_init(void);
void rcm_configfs_exit(void);
#else
static inline int rcm_configfs_init(void) { return 0; }
static inline void rcm_configfs_exit(void) { }
#endif

#endif /* RDMA_CM_CORE_H */
