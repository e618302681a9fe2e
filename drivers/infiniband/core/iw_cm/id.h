/* SPDX-License-Identifier: GPL-2.0 */
/* The iWARP connection id, and the events that are queued on it. */
#ifndef IW_CM_ID_H
#define IW_CM_ID_H

#include <cm_common/event_queue.h>
#include <rdma/iw_cm.h>

#include "portmap/hooks.h"
#include "state.h"

/**
 * struct iwcm_event - a queued copy of a connect request, a reply or ESTABLISHED
 * @node: in the id's event queue
 * @child: for a request, the new id. It has the consumer's reference and one for this event, and
 *	its event queue is paused until this event is freed.
 * @event: the driver's event, whose private data points into @data
 * @prepared: iwcm_prepare_event() has run. The event is queued again if a prompt handler declines.
 * @data: the copy of the private data
 *
 * No lock guards the fields: the event has one owner at a time.
 */
struct iwcm_event {
	struct list_head node;
	struct iwcm_id *child;
	struct iw_cm_event event;
	bool prepared;
	u8 data[U8_MAX];
};

/**
 * struct iwcm_id - one connection or listener
 * @pub: the part that the consumer and the driver see. It keeps the device registered until the id
 *	is destroyed.
 * @ref: held by the consumer, the driver and each queued work item. The last put may come in any
 *	context.
 * @lock: guards the fields from @state to @handoffs, @given_up and @destroy_deferred. It is
 *	taken with interrupts off.
 * @state: changes inside the driver's callback, before the consumer sees the event
 * @evq: holds struct iwcm_event, and at the very end @close_event
 * @qp: the QP of the connect or accept. Our iw_add_ref keeps it from being destroyed.
 * @release_work: releases @qp when the connection ends, even if @evq is stuck behind a handler
 *	that is destroying the QP. With @destroy_deferred, it destroys the id too.
 * @result_event: the event for the result of a connect or accept. It is allocated before that call,
 *	because a driver does not raise an event again if we fail to take it.
 * @close_event: stands for IW_CM_EVENT_CLOSE in @evq
 * @close_status: the status of that event
 * @request_slots: how many more connect requests a listener may queue
 * @handoffs: list of struct iwcm_handoff, with a reference to each. A connection has at most one
 *	and keeps it until it is destroyed. A listener has those that await their MPA Request.
 * @mapping: the id's entry in the port mapper's table. pub.mapped is set if a daemon was asked.
 * @mapped_local: the mapped address that @mapping points to. It is a copy, because pub.m_local_addr
 *	changes with the driver's reply.
 * @keepalive_sk: the driver's socket, with a reference, once keepalive has been turned on; set once
 * @tag: identifies the id to the struct cm_observer; needs no lock
 * @prompt_handler: set by iw_cm_set_prompt_handler(); needs no lock
 * @destroy_deferred: a prompt handler has asked for the id's destruction
 * @given_up: iw_cm_abort_connect() has abandoned the connect
 * @peer_closed: the peer has closed an established connection before we did; set once, under @lock
 * @never_mapped: the port mapper is not to be used; set before the listen or connect
 * @same_host: while a connect is in progress, the id's place in the table of same_host.c, and the
 *	accepting id on this host whose events wait for the result. We hold a reference to that id
 *	and keep its event queue paused. The table's bucket lock guards both members.
 */
struct iwcm_id {
	struct iw_cm_id pub;
	struct kref ref;
	spinlock_t lock;	/* see above */
	enum iwcm_state state;
	struct cm_event_queue evq;
	struct ib_qp *qp;
	struct work_struct release_work;
	struct iwcm_event *result_event;
	struct list_head close_event;
	int close_status;
	int request_slots;
	struct hlist_head handoffs;
	struct iwcm_pm_mapping mapping;
	struct sockaddr_storage mapped_local;
	struct sock *keepalive_sk;
	u64 tag;
	iw_cm_handler prompt_handler;
	bool destroy_deferred;
	bool given_up;
	bool peer_closed;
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

/* Has a socket been handed off to the id? Then mpa/ runs the MPA start-up, and not the driver. */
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
