// SPDX-License-Identifier: GPL-2.0
/* The codec for the IP addresses and port in a request's private data. */
#include <linux/string.h>

#include "ip_header.h"

#define ADDRESS_FIELD_SIZE 16

const struct rcm_ip_header_format rcm_standard_ip_header = {
	.size = RCM_IP_HEADER_SIZE,
	.prefix_size = RCM_IP_HEADER_SIZE,
	.version_at = 0,
	.version_mask = 0xff,
	.version = 0,
	.bad_version = CM_REASON_IP_HEADER_VERSION,
	.ip_version_at = 1,
	.port_at = 2,
	.source_end = 20,
	.destination_end = 36,
};

static size_t rcm_ip_address_size(u8 ip_version)
{
	return ip_version == 4 ? 4 : 16;
}

void rcm_ip_header_encode(const struct rcm_ip_header_format *format,
			  const struct rcm_ip_header *header, u8 *bytes)
{
	size_t size = rcm_ip_address_size(header->ip_version);

	memset(bytes, 0, format->prefix_size);
	bytes[format->ip_version_at] &= 0x0f;
	bytes[format->ip_version_at] |= header->ip_version << 4;
	bytes[format->port_at] = header->source_port >> 8;
	bytes[format->port_at + 1] = header->source_port;
	memset(bytes + format->source_end - ADDRESS_FIELD_SIZE, 0, 2 * ADDRESS_FIELD_SIZE);
	memcpy(bytes + format->source_end - size, header->source, size);
	memcpy(bytes + format->destination_end - size, header->destination, size);
}

/* @header is all zero unless the request has IP version 4 or 6. */
enum cm_reason rcm_ip_header_decode(const struct rcm_ip_header_format *format, const u8 *bytes,
				    struct rcm_ip_header *header)
{
	u8 ip_version = bytes[format->ip_version_at] >> 4;
	size_t size = rcm_ip_address_size(ip_version);

	memset(header, 0, sizeof(*header));
	if ((bytes[format->version_at] & format->version_mask) != format->version)
		return format->bad_version;
	if (ip_version != 4 && ip_version != 6)
		return format->needs_ip ? CM_REASON_IP_HEADER_VERSION : CM_REASON_NONE;
	header->ip_version = ip_version;
	header->source_port = bytes[format->port_at] << 8 | bytes[format->port_at + 1];
	memcpy(header->source, bytes + format->source_end - size, size);
	memcpy(header->destination, bytes + format->destination_end - size, size);
	return CM_REASON_NONE;
}
