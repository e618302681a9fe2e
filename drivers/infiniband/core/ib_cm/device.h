/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_CM_DEVICE_H
#define IB_CM_DEVICE_H

#include <linux/kref.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_verbs.h>

#include "codec.h"

enum ibcm_counter {
	IBCM_TX_MSGS,
	IBCM_TX_RETRIES,
	IBCM_RX_MSGS,
	IBCM_RX_DUPLICATES,
	IBCM_COUNTERS
};

/**
 * struct ibcm_hold_queue - see tx_hold.c
 * @lock: guards @destinations and all in it; irq-safe, and nests in an id's
 * @destinations: each with its messages
 * @work: resolves and posts; it alone removes a destination while the port is open
 */
struct ibcm_hold_queue {
	spinlock_t lock;	/* see above */
	struct list_head destinations;
	struct delayed_work work;
};

/**
 * struct ibcm_port - a port that speaks the InfiniBand CM protocol
 * @dev: constant once the device is added; NULL for a port that has no CM, or @error
 * @error: likewise constant; why the port could not be opened, or 0
 * @agent: RCU; NULL while the port is not open
 * @num: constant
 * @hi_tid: the upper half of our transaction ids; constant once open
 * @epoch: for our hellos; likewise
 * @byte_len_has_grh: see received_length(); only the port's one receive worker uses it
 * @pending_lookups: a census of the lookups of a neighbour or a LID
 * @deferred_lock: guards @deferred_requests; process context only
 * @deferred_requests: the REQs and SIDR requests that wait for a neighbour
 * @tx_posted: on rxe, the number of messages that were ever posted; it wraps
 * @tx_completed: how many of those are complete
 * @inetaddr_notifier: on rxe, registered while the port is open
 * @tx_hold: on rxe, the messages whose next hop is not resolved
 * @counters: shown in sysfs
 */
struct ibcm_port {
	struct ibcm_device *dev;
	int error;
	struct ib_mad_agent __rcu *agent;
	u32 num;
	u32 hi_tid;
	u32 epoch;
	bool byte_len_has_grh;
	atomic_t pending_lookups;
	spinlock_t deferred_lock;	/* see above */
	struct list_head deferred_requests;
	atomic_t tx_posted;
	atomic_t tx_completed;
	struct notifier_block inetaddr_notifier;
	struct ibcm_hold_queue tx_hold;
	atomic_long_t counters[IBCM_COUNTERS][IBCM_KINDS];
};

/**
 * struct ibcm_device - our side of an RDMA device
 * @ref: held by the ib_core client and by each id
 * @ibdev: constant; we hold its memory, not its registration
 * @removed: set once, before removal tells the ids
 * @lingering_long: ids that live only to repeat their last answer
 * @lingering_short: likewise, for less time
 * @lingering_dreqs: destroyed ids that go on sending copies of their DREQ
 * @ports: indexed by port number
 */
struct ibcm_device {
	struct kref ref;
	struct ib_device *ibdev;
	bool removed;
	atomic_t lingering_long;
	atomic_t lingering_short;
	atomic_t lingering_dreqs;
	struct ibcm_port ports[];
};

extern struct ib_client ibcm_client;
extern struct workqueue_struct *ibcm_wq;

/* NULL if the device has no CM port, or is being removed. */
struct ibcm_device *ibcm_device_get(struct ib_device *ibdev);
void ibcm_device_put(struct ibcm_device *dev);
void ibcm_devices_wait_freed(void);

static inline void ibcm_count_msg(struct ibcm_port *port, enum ibcm_counter counter,
				  enum ibcm_kind kind)
{
	atomic_long_inc(&port->counters[counter][kind]);
}

/* counters.c */
void ibcm_counters_init(void);
int ibcm_counters_register(struct ibcm_port *port);
void ibcm_counters_unregister(struct ibcm_port *port);

#endif /* IB_CM_DEVICE_H */
