// SPDX-License-Identifier: GPL-2.0
/*
 * The wire format of the datagrams that only our CM understands: early copies
 * and hellos. Documentation/admin/peers.rst has the layout and the reasons for it.
 *
 * They are Sends of the CM class with attribute ids that the protocol does not
 * define, so any other CM drops them without touching a connection. Another
 * class would not do: some stacks look at nothing but the attribute id.
 */
#include <linux/string.h>
#include <rdma/ib_mad.h>

#include "extension.h"

/* A hello has this attribute id; an early copy has it or'ed into the usual one. */
#define EXTENSION_ATTRIBUTE	0xff00
/* In the class-specific field, to tell ours from another vendor's use of those ids. */
#define EXTENSION_MAGIC		0x7263

/*
 * mlx4 with SR-IOV takes the first two words of an unknown attribute for
 * communication ids. If the second is one that it has given out, it rewrites it
 * and may pass the MAD to another function. It counts up from 0, so where we
 * have no id to put there, the word begins with this byte.
 */
#define NO_COMM_ID		0xff
#define REQ_RESERVED_AT		(IB_MGMT_MAD_HDR + 4)

#define HELLO_REPLY		BIT(0)

struct hello_mad {
	struct ib_mad_hdr header;
	u8 no_comm_ids[8];
	__be32 flags;
	__be32 features;
	__be32 epoch;
};

static bool has_early_copies(enum ibcm_kind kind)
{
	return kind == IBCM_REQ || kind == IBCM_MRA || kind == IBCM_REP || kind == IBCM_DREQ ||
	       kind == IBCM_LAP;
}

void ibcm_mark_early(struct ibcm_mad *mad)
{
	struct ib_mad_hdr *header = (void *)mad->bytes;

	if (ibcm_mad_kind(mad) == IBCM_REQ)
		mad->bytes[REQ_RESERVED_AT] = NO_COMM_ID;
	header->attr_id |= cpu_to_be16(EXTENSION_ATTRIBUTE);
	header->class_specific = cpu_to_be16(EXTENSION_MAGIC);
}

bool ibcm_unmark_early(struct ibcm_mad *mad)
{
	struct ib_mad_hdr *header = (void *)mad->bytes;
	u16 attribute = be16_to_cpu(header->attr_id) ^ EXTENSION_ATTRIBUTE;
	enum ibcm_kind kind = ibcm_attribute_kind(attribute);

	if (header->class_specific != cpu_to_be16(EXTENSION_MAGIC) || !has_early_copies(kind))
		return false;
	if (kind == IBCM_REQ) {
		if (mad->bytes[REQ_RESERVED_AT] != NO_COMM_ID)
			return false;
		mad->bytes[REQ_RESERVED_AT] = 0;
	}
	header->attr_id = cpu_to_be16(attribute);
	header->class_specific = 0;
	return true;
}

void ibcm_encode_hello(const struct ibcm_hello *hello, struct ibcm_mad *mad)
{
	struct hello_mad *wire = (void *)mad->bytes;

	ibcm_mad_init(mad, EXTENSION_ATTRIBUTE);
	wire->header.class_specific = cpu_to_be16(EXTENSION_MAGIC);
	memset(wire->no_comm_ids, NO_COMM_ID, sizeof(wire->no_comm_ids));
	wire->flags = cpu_to_be32(hello->is_reply ? HELLO_REPLY : 0);
	wire->features = cpu_to_be32(hello->features);
	wire->epoch = cpu_to_be32(hello->epoch);
}

bool ibcm_decode_hello(const struct ibcm_mad *mad, struct ibcm_hello *hello)
{
	const struct hello_mad *wire = (const void *)mad->bytes;

	if (wire->header.attr_id != cpu_to_be16(EXTENSION_ATTRIBUTE) ||
	    wire->header.class_specific != cpu_to_be16(EXTENSION_MAGIC) || !wire->epoch)
		return false;
	*hello = (struct ibcm_hello) {
		.features = be32_to_cpu(wire->features),
		.epoch = be32_to_cpu(wire->epoch),
		.is_reply = be32_to_cpu(wire->flags) & HELLO_REPLY,
	};
	return true;
}
