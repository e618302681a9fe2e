// SPDX-License-Identifier: GPL-2.0
/* The codec for the IP addressing header of InfiniBand's Annex A11, and for SDP's like. */
#include <linux/string.h>

#include "ip_header.h"

#define VERSION_AT	0
#define SDP_VERSION_AT	16	/* the major one is the high nibble */
#define SDP_MAJOR	2
#define FIELD_SIZE	16	/* an address ends where its field ends */

struct layout {
	u8 ip_version_at;	/* in the high nibble */
	u8 port_at;
	u8 source_end;
	u8 destination_end;
};

static const struct layout annex = { 1, 2, 20, 36 };
static const struct layout hello = { 17, 28, 48, 64 };

static size_t rcm_ip_address_size(u8 ip_version)
{
	return ip_version == 4 ? 4 : 16;
}

static void encode(const struct layout *layout, const struct rcm_ip_header *header, u8 *bytes)
{
	size_t size = rcm_ip_address_size(header->ip_version);

	bytes[layout->ip_version_at] &= 0x0f;
	bytes[layout->ip_version_at] |= header->ip_version << 4;
	bytes[layout->port_at] = header->source_port >> 8;
	bytes[layout->port_at + 1] = header->source_port;
	memset(bytes + layout->source_end - FIELD_SIZE, 0, 2 * FIELD_SIZE);
	memcpy(bytes + layout->source_end - size, header->source, size);
	memcpy(bytes + layout->destination_end - size, header->destination, size);
}

/* Leaves @header alone unless the IP version is 4 or 6. */
static void decode(const struct layout *layout, const u8 *bytes, struct rcm_ip_header *header)
{
	u8 ip_version = bytes[layout->ip_version_at] >> 4;
	size_t size = rcm_ip_address_size(ip_version);

	if (ip_version != 4 && ip_version != 6)
		return;
	header->ip_version = ip_version;
	header->source_port = bytes[layout->port_at] << 8 | bytes[layout->port_at + 1];
	memcpy(header->source, bytes + layout->source_end - size, size);
	memcpy(header->destination, bytes + layout->destination_end - size, size);
}

void rcm_ip_header_encode(const struct rcm_ip_header *header, u8 *bytes)
{
	memset(bytes, 0, RCM_IP_HEADER_SIZE);
	encode(&annex, header, bytes);
}

enum cm_reason rcm_ip_header_decode(const u8 *bytes, struct rcm_ip_header *header)
{
	memset(header, 0, sizeof(*header));
	if (bytes[VERSION_AT])
		return CM_REASON_IP_HEADER_VERSION;
	decode(&annex, bytes, header);
	return CM_REASON_NONE;
}

void rcm_sdp_hello_encode(const struct rcm_ip_header *header, u8 *bytes)
{
	encode(&hello, header, bytes);
}

enum cm_reason rcm_sdp_hello_decode(const u8 *bytes, struct rcm_ip_header *header)
{
	memset(header, 0, sizeof(*header));
	if (bytes[SDP_VERSION_AT] >> 4 != SDP_MAJOR)
		return CM_REASON_SDP_BAD_VERSION;
	decode(&hello, bytes, header);
	return header->ip_version ? CM_REASON_NONE : CM_REASON_IP_HEADER_VERSION;
}
