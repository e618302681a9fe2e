/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How ib_cm and iw_cm report failures and messages to rdma_cm, which has the per-namespace
 * journal and the netlink family.
 */
#ifndef CM_COMMON_OBSERVER_H
#define CM_COMMON_OBSERVER_H

#include <cm_common/reason.h>
#include <linux/rcupdate.h>

struct ib_cm_id;
struct ib_device;
struct ib_gid_attr;
struct iw_cm_id;

/**
 * struct cm_refusal - a REQ or SIDR request that reaches no consumer
 * @device: the device on which it arrived
 * @port_num: the port on which it arrived
 * @gid: on RoCE, the entry that it was sent to; may be NULL
 * @service_id: what it asks for
 * @private_data: the whole field
 * @reason: why it is refused
 */
struct cm_refusal {
	struct ib_device *device;
	u32 port_num;
	const struct ib_gid_attr *gid;
	u64 service_id;
	const void *private_data;
	enum cm_reason reason;
};

/**
 * struct cm_observer - called under RCU, in any context, with any lock of the id held
 * @failed: a call on the id has failed, or its connection is about to
 * @count: something has failed that the id's consumer will not notice
 * @message: a message was sent or received; it may be a retransmission
 * @refused: a request was refused before it had an id; ib_cm only
 * @unanswered: the peer has not answered the DREQ of a destroyed id; ib_cm only
 *
 * A tag is a number that the observer has given the id, or else 0. It is not a
 * pointer because an id outlives its consumer.
 */
struct cm_observer {
	void (*failed)(u64 tag, enum cm_reason reason, int status);
	void (*count)(u64 tag, enum cm_reason reason);
	void (*message)(u64 tag, const char *kind, bool sent, bool retransmitted);
	void (*refused)(const struct cm_refusal *refusal);
	void (*unanswered)(u64 tag);
};

/* Call a member of the struct cm_observer that @slot points to, if it points to one. */
#define cm_observe(slot, member, ...) do {		\
	const struct cm_observer *observer_;		\
							\
	rcu_read_lock();				\
	observer_ = rcu_dereference(slot);		\
	if (observer_)					\
		(*observer_).member(__VA_ARGS__);	\
	rcu_read_unlock();				\
} while (0)

/*
 * There is at most one observer. After a call with NULL it is no longer running. These may
 * sleep.
 */
void ib_cm_set_observer(const struct cm_observer *observer);
void iw_cm_set_observer(const struct cm_observer *observer);

void ib_cm_set_tag(struct ib_cm_id *cm_id, u64 tag);
void iw_cm_set_tag(struct iw_cm_id *cm_id, u64 tag);

/* How often the id has retransmitted, and whether its latest message got an MRA. Takes no lock. */
u8 ib_cm_get_retransmits(struct ib_cm_id *cm_id, bool *acknowledged);

/* The jiffies at which the id's peer last answered any id; 0 if unknown. Takes no lock. */
unsigned long ib_cm_get_last_answer(struct ib_cm_id *cm_id);

int ib_cm_port_error(struct ib_device *device, u32 port_num);
bool ib_cm_qp1_in_error(struct ib_device *device, u32 port_num);
bool ib_cm_query_qp1_in_error(struct ib_device *device, u32 port_num);

#endif /* CM_COMMON_OBSERVER_H */
