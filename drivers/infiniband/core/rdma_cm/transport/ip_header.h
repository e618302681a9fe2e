/* SPDX-License-Identifier: GPL-2.0 */
/* The IP addresses and port in a request's private data. */
#ifndef RDMA_CM_IP_HEADER_H
#define RDMA_CM_IP_HEADER_H

#include <cm_common/reason.h>
#include <linux/types.h>

#define RCM_IP_HEADER_SIZE 36

/**
 * struct rcm_ip_header - the two ends of a request, decoded
 * @ip_version: 4 or 6; or 0 for an AF_IB request, which has no header
 * @source_port: in host order
 * @source: an IPv4 address is in the first 4 bytes, and the rest is zero
 * @destination: as @source
 */
struct rcm_ip_header {
	u8 ip_version;
	u16 source_port;
	u8 source[16];
	u8 destination[16];
};

/**
 * struct rcm_ip_header_format - where those fields are in the private data; constant
 * @size: how many bytes the codec may touch
 * @prefix_size: how many come ahead of the consumer's data. With 0 the fields are
 *	inside the consumer's data, whose other bytes are left alone.
 * @version_at: the offset of the format's own version
 * @version_mask: the bits of that byte that count
 * @version: the value that they must have
 * @bad_version: the reason for a refusal if they do not
 * @needs_ip: a request without an IP version is malformed, rather than for AF_IB
 * @ip_version_at: the offset of the byte whose high nibble is the IP version
 * @port_at: the offset of the source port
 * @source_end: the end of the 16-byte field in which the source is right-aligned
 * @destination_end: the same for the destination, whose field comes next
 */
struct rcm_ip_header_format {
	u8 size;
	u8 prefix_size;
	u8 version_at;
	u8 version_mask;
	u8 version;
	enum cm_reason bad_version;
	bool needs_ip;
	u8 ip_version_at;
	u8 port_at;
	u8 source_end;
	u8 destination_end;
};

/* The IP addressing header of InfiniBand's Annex A11. */
extern const struct rcm_ip_header_format rcm_standard_ip_header;

/* Only IP versions 4 and 6 can be encoded. */
void rcm_ip_header_encode(const struct rcm_ip_header_format *format,
			  const struct rcm_ip_header *header, u8 *bytes);
enum cm_reason rcm_ip_header_decode(const struct rcm_ip_header_format *format, const u8 *bytes,
				    struct rcm_ip_header *header);

#endif /* RDMA_CM_IP_HEADER_H */
