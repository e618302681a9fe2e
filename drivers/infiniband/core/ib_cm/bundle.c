// SPDX-License-Identifier: GPL-2.0
/*
 * The wire format of a bundle: a header, and then MADs without their words of zero, which
 * are most of them. Each is a 64-bit map of the 32-bit words that it has, followed by those
 * words. Documentation/internals/channels.rst has the layout. The unit tests and a fuzzer
 * run this file on the host.
 */
#include <linux/bitops.h>
#include <linux/stddef.h>
#include <linux/string.h>
#include <rdma/ib_mad.h>

#include "bundle.h"

#define BUNDLE_MAGIC	0x7263
#define MAD_WORDS	(IBCM_MAD_SIZE / sizeof(u32))
#define ATTRIBUTE_WORD	(offsetof(struct ib_mad_hdr, attr_id) / sizeof(u32))

struct ibcm_bundle_wire_header {
	__be16 magic;
	__be16 flags;
	__be16 length;
	__be16 credit;
	__be32 epoch;
	__be32 channel;
	__be32 reply_qpn;
	__be32 timestamp;
};

static_assert(sizeof(struct ibcm_bundle_wire_header) == IBCM_BUNDLE_HEADER_SIZE);

/* Bit N of the map stands for word N of the MAD. */
struct ibcm_bundle_entry {
	__be32 map_high;
	__be32 map_low;
	u32 words[];
};

static u64 ibcm_bundle_entry_map(const struct ibcm_bundle_entry *entry)
{
	return (u64)be32_to_cpu(entry->map_high) << 32 | be32_to_cpu(entry->map_low);
}

static u16 ibcm_bundle_entry_size(u64 map)
{
	return sizeof(struct ibcm_bundle_entry) + hweight64(map) * sizeof(u32);
}

void ibcm_bundle_encode_header(const struct ibcm_bundle_header *header, void *bundle)
{
	*(struct ibcm_bundle_wire_header *)bundle = (struct ibcm_bundle_wire_header) {
		.magic = cpu_to_be16(BUNDLE_MAGIC),
		.flags = cpu_to_be16(header->flags),
		.length = cpu_to_be16(header->length),
		.credit = cpu_to_be16(header->credit),
		.epoch = cpu_to_be32(header->epoch),
		.channel = cpu_to_be32(header->channel),
		.reply_qpn = cpu_to_be32(header->reply_qpn),
		.timestamp = cpu_to_be32(header->timestamp),
	};
}

bool ibcm_bundle_append(void *bundle, u16 *length, const struct ibcm_mad *mad)
{
	struct ibcm_bundle_entry *entry = bundle + *length;
	const u32 *words = (const u32 *)mad->bytes;
	u32 *packed = entry->words;
	u64 map = 0, left;
	size_t i;

	/* Most of a MAD is zero, so look at four words at a time. */
	for (i = 0; i < MAD_WORDS; i += 4)
		if (words[i] | words[i + 1] | words[i + 2] | words[i + 3])
			map |= (u64)((words[i] ? 1 : 0) | (words[i + 1] ? 2 : 0) |
				     (words[i + 2] ? 4 : 0) | (words[i + 3] ? 8 : 0)) << i;
	if (*length + ibcm_bundle_entry_size(map) > IBCM_BUNDLE_SIZE)
		return false;
	entry->map_high = cpu_to_be32(map >> 32);
	entry->map_low = cpu_to_be32((u32)map);
	for (left = map; left; left &= left - 1)
		*packed++ = words[__ffs64(left)];
	*length += ibcm_bundle_entry_size(map);
	return true;
}

enum cm_reason ibcm_bundle_decode_header(const void *bundle, size_t size,
					 struct ibcm_bundle_header *header)
{
	const struct ibcm_bundle_wire_header *wire = bundle;
	size_t offset = sizeof(*wire);

	if (size < sizeof(*wire))
		return CM_REASON_MAD_TRUNCATED;
	if (wire->magic != cpu_to_be16(BUNDLE_MAGIC))
		return CM_REASON_MAD_BAD_HEADER;
	*header = (struct ibcm_bundle_header) {
		.flags = be16_to_cpu(wire->flags),
		.length = be16_to_cpu(wire->length),
		.credit = be16_to_cpu(wire->credit),
		.epoch = be32_to_cpu(wire->epoch),
		.channel = be32_to_cpu(wire->channel),
		.reply_qpn = be32_to_cpu(wire->reply_qpn) & IBCM_24_BITS,
		.timestamp = be32_to_cpu(wire->timestamp),
	};
	if (header->length > size)
		return CM_REASON_MAD_TRUNCATED;
	while (offset + sizeof(struct ibcm_bundle_entry) <= header->length)
		offset += ibcm_bundle_entry_size(ibcm_bundle_entry_map(bundle + offset));
	return offset == header->length ? CM_REASON_NONE : CM_REASON_MAD_BAD_LENGTH;
}

u16 ibcm_bundle_extract(const void *bundle, u16 offset, struct ibcm_mad *mad)
{
	const struct ibcm_bundle_entry *entry = bundle + offset;
	u64 map = ibcm_bundle_entry_map(entry), left;
	const u32 *packed = entry->words;
	u32 *words = (u32 *)mad->bytes;

	memset(mad, 0, sizeof(*mad));
	for (left = map; left; left &= left - 1)
		words[__ffs64(left)] = *packed++;
	return offset + ibcm_bundle_entry_size(map);
}

bool ibcm_bundle_has_more_like(const void *bundle, u16 offset, u16 length,
			       const struct ibcm_mad *mad)
{
	u32 attribute = ((const u32 *)mad->bytes)[ATTRIBUTE_WORD];

	while (offset < length) {
		const struct ibcm_bundle_entry *entry = bundle + offset;
		u64 map = ibcm_bundle_entry_map(entry);

		if ((map & BIT(ATTRIBUTE_WORD)) &&
		    entry->words[hweight64(map & (BIT(ATTRIBUTE_WORD) - 1))] == attribute)
			return true;
		offset += ibcm_bundle_entry_size(map);
	}
	return false;
}
