/* SPDX-License-Identifier: GPL-2.0 */
/* The PD and the CQs that a connection's QP is created with, and the functions of resources.c. */
#ifndef SDP_RESOURCES_H
#define SDP_RESOURCES_H

#include "sdp.h"

enum sdp_queue {
	SDP_SEND_QUEUE,
	SDP_RECV_QUEUE,
	SDP_QUEUES
};

/**
 * struct sdp_resources - a PD and two CQs, which one connection at a time uses
 * @pd: the PD; constant. No other QP is in it, so no other peer can read with its rkeys.
 * @cqs: the CQ of each enum sdp_queue; constant
 * @depth: how many completions each of them holds; constant
 * @armed: an atomic bit for each of them, set while it is armed
 * @outstanding: how many posted work requests with a wr_cqe have not been polled. Guarded by the
 *	socket's lock, and after sdp_resources_detach() by being the only user.
 * @lock: guards @ssk. The completion handler takes it, in any context.
 * @ssk: the socket that is told of completions, or NULL
 * @drain_wait: is woken by completions while @ssk is NULL
 * @node: in the device's list of spares; guarded by sdp_spares_lock
 * @expires: when a spare is destroyed, in jiffies; guarded by sdp_spares_lock
 */
struct sdp_resources {
	struct ib_pd *pd;
	struct ib_cq *cqs[SDP_QUEUES];
	u32 depth;
	u32 outstanding;
	unsigned long armed;
	spinlock_t lock;	/* see above */
	struct sdp_sock *ssk;
	wait_queue_head_t drain_wait;
	struct list_head node;
	unsigned long expires;
};

struct sdp_resources *sdp_resources_get(struct sdp_sock *ssk, struct ib_device *device, u32 depth);
int sdp_resources_poll(struct sdp_resources *res, enum sdp_queue queue, int count,
		       struct ib_wc *wcs);
bool sdp_resources_arm(struct sdp_resources *res, enum sdp_queue queue);
void sdp_resources_detach(struct sdp_resources *res);
void sdp_resources_drain(struct sdp_resources *res);
void sdp_resources_put(struct sdp_resources *res);
int sdp_resources_init(void);
void sdp_resources_exit(void);

#endif /* SDP_RESOURCES_H */
