/* SPDX-License-Identifier: GPL-2.0 */
/* The table of driver quirks. No other file of the connection manager reads a driver's id. */
#ifndef CM_COMMON_QUIRKS_H
#define CM_COMMON_QUIRKS_H

#include <rdma/ib_verbs.h>

enum cm_quirk {
	/*
	 * byte_len of a receive completion on QP 1 is the true length, GRH included. Nothing
	 * else in the kernel needs it to be, and qedr leaves the GRH out, so a driver gets
	 * this flag only once its value has been seen to be right.
	 */
	CM_QUIRK_EXACT_MAD_LENGTH		= BIT(0),
	/* Packets go through the host's IP routing, whatever MAC the address handle has. */
	CM_QUIRK_ROUTES_IN_SOFTWARE		= BIT(1),
	/* Older kernels notify a CQ from a tasklet, which can outlive the CQ. */
	CM_QUIRK_CQ_NOTIFY_TASKLET		= BIT(2),
	/* Retransmitting a packet runs a memory registration queued behind it again, and fails. */
	CM_QUIRK_RETRY_RERUNS_REG_MR		= BIT(3),
	/* A send completes as soon as a TCP socket of the host has queued it. */
	CM_QUIRK_SENDS_COMPLETE_IN_HOST_TCP	= BIT(4),
	/*
	 * The pages of a Read Response go to TCP by reference, with no notice of their
	 * release, and a Send with Invalidate does not wait for a response under way.
	 */
	CM_QUIRK_READ_RESPONSE_BY_REFERENCE	= BIT(5),
	/* An iWARP listener is a listening TCP socket of the host. */
	CM_QUIRK_LISTENS_BY_SOCKET		= BIT(6),
	/* The device is removed when its netdev moves to another network namespace. */
	CM_QUIRK_REMOVED_ON_NETDEV_MOVE		= BIT(7),
	/* A wildcard listener's addresses, and routes to its clients, come from init_net only. */
	CM_QUIRK_LISTENS_IN_INIT_NET_ONLY	= BIT(8),
	/* Only the completions of QP 1, not those of other UD QPs, report the GRH and the VLAN. */
	CM_QUIRK_UD_HIDES_SENDER		= BIT(9),
	/* Connect requests and replies are raised in a context that may sleep. */
	CM_QUIRK_IW_EVENTS_MAY_SLEEP		= BIT(10),
};

/* Identifies the driver, for tables that drivers register in. */
static inline enum rdma_driver_id cm_driver_key(const struct ib_device *ibdev)
{
	return ibdev->ops.driver_id;
}

static inline bool cm_has_quirk(const struct ib_device *ibdev, enum cm_quirk quirk)
{
	static const u16 quirks[] = {
		[RDMA_DRIVER_BNXT_RE]	= CM_QUIRK_UD_HIDES_SENDER,
		[RDMA_DRIVER_CXGB4]	= CM_QUIRK_LISTENS_IN_INIT_NET_ONLY,
		[RDMA_DRIVER_ERDMA]	= CM_QUIRK_LISTENS_BY_SOCKET,
		[RDMA_DRIVER_IRDMA]	= CM_QUIRK_LISTENS_IN_INIT_NET_ONLY,
		[RDMA_DRIVER_RXE]	= CM_QUIRK_EXACT_MAD_LENGTH |
					  CM_QUIRK_ROUTES_IN_SOFTWARE |
					  CM_QUIRK_CQ_NOTIFY_TASKLET |
					  CM_QUIRK_RETRY_RERUNS_REG_MR,
		[RDMA_DRIVER_SIW]	= CM_QUIRK_SENDS_COMPLETE_IN_HOST_TCP |
					  CM_QUIRK_READ_RESPONSE_BY_REFERENCE |
					  CM_QUIRK_LISTENS_BY_SOCKET |
					  CM_QUIRK_REMOVED_ON_NETDEV_MOVE |
					  CM_QUIRK_IW_EVENTS_MAY_SLEEP,
	};
	unsigned int driver = cm_driver_key(ibdev);

	return driver < ARRAY_SIZE(quirks) && (quirks[driver] & quirk);
}

#endif /* CM_COMMON_QUIRKS_H */
