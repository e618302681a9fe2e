/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMA_CM_IP_HEADER_H
#define RDMA_CM_IP_HEADER_H

#include <linux/types.h>
#include <rdma/cm_reason.h>

#define RCM_IP_HEADER_SIZE 36

/**
 * struct rcm_ip_header - how a request's private data names its two ends
 * @ip_version: 4 or 6; or 0 for an AF_IB request, which has no header
 * @source_port: in host order
 * @source: an IPv4 address is in the first 4 bytes, and the rest is zero
 * @destination: likewise
 */
struct rcm_ip_header {
	u8 ip_version;
	u16 source_port;
	u8 source[16];
	u8 destination[16];
};

/* Both take RCM_IP_HEADER_SIZE bytes. Only versions 4 and 6 can be encoded. */
void rcm_ip_header_encode(const struct rcm_ip_header *header, u8 *bytes);
enum cm_reason rcm_ip_header_decode(const u8 *bytes, struct rcm_ip_header *header);

/* SDP has no such header. Its Hello has the same fields, among others that stay as they are. */
#define RCM_SDP_HELLO_SIZE 64

void rcm_sdp_hello_encode(const struct rcm_ip_header *header, u8 *bytes);
enum cm_reason rcm_sdp_hello_decode(const u8 *bytes, struct rcm_ip_header *header);

#endif /* RDMA_CM_IP_HEADER_H */
