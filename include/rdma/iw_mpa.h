/* SPDX-License-Identifier: GPL-2.0 */
/* What the start-up of MPA negotiates (RFC 5044 and RFC 6581). */
#ifndef IW_MPA_H
#define IW_MPA_H

#include <linux/types.h>

/* The kinds of ready-to-receive message, each of zero length; the first is preferred. */
enum iw_mpa_rtr {
	IW_MPA_RTR_WRITE	= 1 << 0,
	IW_MPA_RTR_READ		= 1 << 1,
	IW_MPA_RTR_SEND		= 1 << 2,
};

/**
 * struct iw_mpa_abilities - what a device can do, and what it insists on
 * @max_ird: the most RDMA Reads that it answers at a time
 * @max_ord: the most that it has outstanding
 * @rtr: the enum iw_mpa_rtr that it can both send and receive
 * @can_crc: it can make and check CRCs
 * @needs_crc: it cannot do without them
 * @can_send_markers: it can put markers in what it sends
 * @needs_markers: it needs them in what it receives
 */
struct iw_mpa_abilities {
	u16 max_ird;
	u16 max_ord;
	u8 rtr;
	bool can_crc;
	bool needs_crc;
	bool can_send_markers;
	bool needs_markers;
};

/**
 * struct iw_mpa_terms - the outcome, for this end
 * @ird: the inbound RDMA Read depth
 * @ord: the outbound one
 * @rtr: the one enum iw_mpa_rtr that the Initiator sends first, or 0
 * @crc: in both directions
 * @send_markers: in what this end sends
 * @receive_markers: in what it receives
 */
struct iw_mpa_terms {
	u16 ird;
	u16 ord;
	u8 rtr;
	bool crc;
	bool send_markers;
	bool receive_markers;
};

#endif /* IW_MPA_H */
