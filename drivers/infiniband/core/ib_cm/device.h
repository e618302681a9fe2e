/* SPDX-License-Identifier: GPL-2.0 */
/* What ib_cm keeps for each RDMA device and each of its ports. */
#ifndef IB_CM_DEVICE_H
#define IB_CM_DEVICE_H

#include <linux/kref.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_verbs.h>

#include "ah_cache.h"
#include "bundle_qp.h"
#include "codec.h"
#include "window.h"

/* The groups of message counters that each port has in sysfs. */
enum ibcm_counter {
	IBCM_TX_MSGS,
	IBCM_TX_RETRIES,
	IBCM_RX_MSGS,
	IBCM_RX_DUPLICATES,
	IBCM_COUNTERS
};

/**
 * struct ibcm_hold_queue - MADs that wait for their next hop to be resolved; see tx_hold.c
 * @lock: guards @destinations and everything on that list. It is taken with interrupts
 *	off, and may be taken under an id's lock.
 * @destinations: one struct ibcm_hold_dest for each remote address that has MADs
 *	waiting
 * @work: resolves the next hops and posts the MADs. While the port is open, nothing
 *	else removes a destination.
 */
struct ibcm_hold_queue {
	spinlock_t lock;	/* see above */
	struct list_head destinations;
	struct delayed_work work;
};

/**
 * struct ibcm_port - a port that speaks the InfiniBand CM protocol
 * @dev: the port's device, or NULL if the port has no CM or could not be opened.
 *	Constant once the device has been added.
 * @error: the errno with which opening the port failed, or 0. Constant like @dev.
 * @agent: the MAD agent on QP 1, or NULL while the port is not open. Read under RCU.
 * @pd: the agent's protection domain; constant once the port is open
 * @num: the port number; constant
 * @hi_tid: the upper 32 bits of our transaction ids; constant once the port is open
 * @epoch: the random number that this port sends in its hellos; constant once the port
 *	is open
 * @byte_len_has_grh: a receive completion has shown that its byte_len includes the
 *	GRH. Only the port's single receive worker uses this, in ibcm_rx_length().
 * @qp1_in_error: the latest send was flushed, or the latest query found QP 1 in the error
 *	state. It is only for diagnosis, and needs no lock.
 * @pending_lookups: counts the neighbour lookups and SA queries in progress, which
 *	closing the port waits for
 * @deferred_lock: guards @deferred_requests; taken in process context only
 * @deferred_requests: received REQs and SIDR REQs that wait for a neighbour lookup
 * @tx_posted: on rxe, how many MADs have ever been posted; it wraps
 * @tx_completed: on rxe, how many of those MADs have completed
 * @inetaddr_notifier: on rxe, watches for deleted IPv4 addresses while the port is
 *	open
 * @tx_hold: on rxe, the MADs whose next hop is not resolved yet
 * @ah_cache: the address handles that messages share
 * @bundle_qps: our own QPs
 * @channels: counts the port's channels, which closing it waits for
 * @window: the requests in flight to all peers together
 * @counters: the message counters that sysfs shows
 */
struct ibcm_port {
	struct ibcm_device *dev;
	int error;
	struct ib_mad_agent __rcu *agent;
	struct ib_pd *pd;
	u32 num;
	u32 hi_tid;
	u32 epoch;
	bool byte_len_has_grh;
	bool qp1_in_error;
	atomic_t pending_lookups;
	spinlock_t deferred_lock;	/* see above */
	struct list_head deferred_requests;
	atomic_t tx_posted;
	atomic_t tx_completed;
	struct notifier_block inetaddr_notifier;
	struct ibcm_hold_queue tx_hold;
	struct ibcm_ah_cache ah_cache;
	struct ibcm_bundle_qps bundle_qps;
	atomic_t channels;
	struct ibcm_port_window window;
	atomic_long_t counters[IBCM_COUNTERS][IBCM_KINDS];
};

/**
 * struct ibcm_device - ib_cm's client data for an RDMA device
 * @ref: one reference is the ib_core client's, and each id and peer has one
 * @ibdev: constant. Our reference keeps its memory valid, but does not keep it
 *	registered.
 * @events: watches for the changes that make address handles stale
 * @removed: removal has begun. It is set once, before the ids are told.
 * @lingering_long: how many orphans are in IBCM_LINGER_LONG
 * @lingering_short: how many orphans are in IBCM_LINGER_SHORT
 * @lingering_dreqs: how many orphans are in IBCM_LINGER_DREQ
 * @keepalive_groups: counts the groups of keepalive.c, which removal waits for
 * @ports: indexed by port number
 */
struct ibcm_device {
	struct kref ref;
	struct ib_device *ibdev;
	struct ib_event_handler events;
	bool removed;
	atomic_t lingering_long;
	atomic_t lingering_short;
	atomic_t lingering_dreqs;
	atomic_t keepalive_groups;
	struct ibcm_port ports[];
};

extern struct ib_client ibcm_client;
extern struct workqueue_struct *ibcm_wq;

/* Returns NULL if the device has no CM port, or is being removed. */
struct ibcm_device *ibcm_device_get(struct ib_device *ibdev);
void ibcm_device_put(struct ibcm_device *dev);
void ibcm_devices_wait_freed(void);

#endif /* IB_CM_DEVICE_H */
