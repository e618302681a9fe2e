/* SPDX-License-Identifier: GPL-2.0 */
/* What iw_cm exports for rdma_cm alone, which has the namespaces and the netlink family. */
#ifndef CM_COMMON_IW_CM_EXPORTS_H
#define CM_COMMON_IW_CM_EXPORTS_H

#include <linux/socket.h>
#include <rdma/iw_cm.h>

struct net;

/* The kernel-doc is at the definition. */
void iw_cm_set_prompt_handler(struct iw_cm_id *cm_id, iw_cm_handler handler);

/* For the connect timeout. */
bool iw_cm_abort_connect(struct iw_cm_id *cm_id);

bool iw_cm_is_established(struct iw_cm_id *cm_id);
bool iw_cm_peer_has_closed(struct iw_cm_id *cm_id);
bool iw_cm_is_stalled(struct iw_cm_id *cm_id, struct net *net, int ifindex);
int iw_cm_set_keepalive(struct iw_cm_id *cm_id, struct net *net, int ifindex, u32 period_ms);

/*
 * Keep the port mapper away from an id of another network namespace. Call before listen or
 * connect.
 */
void iw_cm_leave_unmapped(struct iw_cm_id *cm_id);

/**
 * struct iw_cm_outcome - the end of a connect about which a port mapper was asked
 * @asked: the consumer's destination
 * @mapped: where the connection went
 * @status: 0 or a negative errno
 */
struct iw_cm_outcome {
	const struct sockaddr_storage *asked;
	const struct sockaddr_storage *mapped;
	int status;
};

typedef void iw_cm_outcome_watcher(const struct iw_cm_outcome *outcome);

/* There is at most one, and it must not sleep. After a call with NULL it is no longer running. */
void iw_cm_watch_outcomes(iw_cm_outcome_watcher *watcher);

#endif /* CM_COMMON_IW_CM_EXPORTS_H */
