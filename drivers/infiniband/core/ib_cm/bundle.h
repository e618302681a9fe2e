/* SPDX-License-Identifier: GPL-2.0 */
/* Bundles: datagrams that carry several CM messages between two hosts that run this CM. */
#ifndef IB_CM_BUNDLE_H
#define IB_CM_BUNDLE_H

#include "codec.h"

/* With its GRH a bundle fills a buffer of 1 KiB. It fits the MTU of any Ethernet. */
#define IBCM_BUNDLE_SIZE	984
#define IBCM_BUNDLE_HEADER_SIZE	24

#define IBCM_BUNDLE_PROBE	BIT(0)	/* the receiver must send an acknowledgment */
#define IBCM_BUNDLE_ACK		BIT(1)

/**
 * struct ibcm_bundle_header - the header of a bundle, parsed; it has a single owner
 * @flags: IBCM_BUNDLE_* bits
 * @length: of the whole bundle in bytes, without any padding
 * @credit: in an acknowledgment, how many requests the prober may have in flight
 * @epoch: of the receiver's port, as its hello gave it
 * @channel: the prober's number for its channel
 * @reply_qpn: where to send the acknowledgment
 * @timestamp: the prober's clock, which the acknowledgment echoes
 */
struct ibcm_bundle_header {
	u16 flags;
	u16 length;
	u16 credit;
	u32 epoch;
	u32 channel;
	u32 reply_qpn;
	u32 timestamp;
};

/* In all of these, @bundle is 4-byte aligned. Here it has room for IBCM_BUNDLE_SIZE bytes. */
void ibcm_bundle_encode_header(const struct ibcm_bundle_header *header, void *bundle);

/* Appends @mad to the *@length bytes so far. Returns false, changing nothing, if it is full. */
bool ibcm_bundle_append(void *bundle, u16 *length, const struct ibcm_mad *mad);

/* Checks the header and the length of every message in the @size bytes that have arrived. */
enum cm_reason ibcm_bundle_decode_header(const void *bundle, size_t size,
					 struct ibcm_bundle_header *header);

/* Copies out the message at @offset of a valid bundle, and returns the offset of the next. */
u16 ibcm_bundle_extract(const void *bundle, u16 offset, struct ibcm_mad *mad);

/* Does the message at @offset, or a later one, have the same attribute id as @mad? */
bool ibcm_bundle_has_more_like(const void *bundle, u16 offset, u16 length,
			       const struct ibcm_mad *mad);

#endif /* IB_CM_BUNDLE_H */
