// SPDX-License-Identifier: GPL-2.0
/* The codec for the IP addressing header of InfiniBand's Annex A11. */
#include <linux/string.h>

#include "ip_header.h"

enum {
	VERSION_AT = 0,
	IP_VERSION_AT = 1,	/* in the high nibble */
	PORT_AT = 2,
	SOURCE_END = 20,	/* addresses end where their 16-byte fields end */
	DESTINATION_END = 36,
};

static size_t address_size(u8 ip_version)
{
	return ip_version == 4 ? 4 : 16;
}

void rcm_ip_header_encode(const struct rcm_ip_header *header, u8 *bytes)
{
	size_t size = address_size(header->ip_version);

	memset(bytes, 0, RCM_IP_HEADER_SIZE);
	bytes[IP_VERSION_AT] = header->ip_version << 4;
	bytes[PORT_AT] = header->source_port >> 8;
	bytes[PORT_AT + 1] = header->source_port;
	memcpy(bytes + SOURCE_END - size, header->source, size);
	memcpy(bytes + DESTINATION_END - size, header->destination, size);
}

enum cm_reason rcm_ip_header_decode(const u8 *bytes, struct rcm_ip_header *header)
{
	u8 ip_version = bytes[IP_VERSION_AT] >> 4;
	size_t size = address_size(ip_version);

	memset(header, 0, sizeof(*header));
	if (bytes[VERSION_AT])
		return CM_REASON_IP_HEADER_VERSION;
	if (ip_version != 4 && ip_version != 6)
		return CM_REASON_NONE;
	header->ip_version = ip_version;
	header->source_port = bytes[PORT_AT] << 8 | bytes[PORT_AT + 1];
	memcpy(header->source, bytes + SOURCE_END - size, size);
	memcpy(header->destination, bytes + DESTINATION_END - size, size);
	return CM_REASON_NONE;
}
