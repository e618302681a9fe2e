/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IW_CM_ID_H
#define IW_CM_ID_H

#include <cm_common/event_queue.h>
#include <rdma/iw_cm.h>

#include "portmap/hooks.h"
#include "state.h"

/*
 * A copy of a request, a reply or ESTABLISHED. @child is a request's new id,
 * with the consumer's reference and one of the letter's own; its event queue is
 * held until the letter is freed. A letter has one owner at a time.
 */
struct iwcm_event {
	struct list_head node;
	struct iwcm_id *child;
	struct iw_cm_event event;
	u8 data[U8_MAX];
};

/**
 * struct iwcm_id - one connection or listener
 * @pub: shared with the consumer and the driver. Until the id is destroyed it
 *	holds the device's registration.
 * @ref: held by the consumer, the driver and the event queue's work. The last put
 *	may come in any context.
 * @lock: guards what follows, down to @handoffs; interrupts are off under it
 * @state: changes inside the driver's callback, not when the consumer is told
 * @evq: struct iwcm_event, and last of all @close_event
 * @qp: with a reference of the driver's, which keeps it from being destroyed
 * @release_qp_work: lets @qp go after the connection's end, even if the event queue is
 *	stuck behind a consumer that is destroying the QP; holds a reference
 * @result_event: reserved before a connect or accept, as drivers do not try again
 * @close_event: the letter for IW_CM_EVENT_CLOSE
 * @close_status: its status
 * @request_slots: how many more requests may wait in a listener's event queue
 * @handoffs: struct iwcm_handoff, each with a reference. A connection keeps its
 *	one until it is destroyed; a listener has those that await their request.
 * @mapping: for the port mapper; @pub says mapped if a daemon was asked
 * @mapped_local: what @mapping names; the one in @pub changes with the driver's reply
 * @tag: see struct cm_observer; needs no lock
 * @given_up: the consumer no longer wants its connect to succeed; under @lock
 * @never_mapped: set before the listen or connect
 * @same_host: see same_host.c. Its child has a reference, and a hold on its event queue.
 */
struct iwcm_id {
	struct iw_cm_id pub;
	struct kref ref;
	spinlock_t lock;	/* see above */
	enum iwcm_state state;
	struct cm_event_queue evq;
	struct ib_qp *qp;
	struct work_struct release_qp_work;
	struct iwcm_event *result_event;
	struct list_head close_event;
	int close_status;
	int request_slots;
	struct hlist_head handoffs;
	struct iwcm_pm_mapping mapping;
	struct sockaddr_storage mapped_local;
	u64 tag;
	bool given_up;
	bool never_mapped;
	struct {
		struct hlist_node node;
		struct iwcm_id *child;
	} same_host;
};

static inline struct iwcm_id *to_iwcm_id(struct iw_cm_id *pub)
{
	return container_of(pub, struct iwcm_id, pub);
}

/* For a connection: do we run MPA, and not the driver? */
static inline bool iwcm_has_handoff(const struct iwcm_id *id)
{
	return !hlist_empty(&id->handoffs);
}

/* Is the id in the port mapper's table? Without a daemon, only listeners are. */
static inline bool iwcm_has_mapping(const struct iwcm_id *id)
{
	return !hlist_unhashed_lockless(&id->mapping.node);
}

#endif /* IW_CM_ID_H */
