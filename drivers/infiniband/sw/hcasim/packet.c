// SPDX-License-Identifier: GPL-2.0
/* Writing and reading transport headers. */

#include <linux/bitfield.h>

#include "hcasim.h"

#define BTH_SOLICITED	BIT(7)
#define BTH_MIGRATED	BIT(6)
#define BTH_PAD		GENMASK(5, 4)
#define BTH_VERSION	GENMASK(3, 0)
#define BTH_ACK_REQUEST	BIT(31)

#define RETH_BYTES	16
/* Room for Ethernet, a VLAN tag, IPv6 and UDP. */
#define HEADROOM	(NET_SKB_PAD + 80)

#define IMPLIED		(HCASIM_OP_DETH | HCASIM_OP_RETH | HCASIM_OP_AETH)

/* The flags of each RC opcode. UC and UD use a subset of the same operations. */
static const u16 operations[32] = {
	[IB_OPCODE_SEND_FIRST] = HCASIM_OP_SEND | HCASIM_OP_FIRST,
	[IB_OPCODE_SEND_MIDDLE] = HCASIM_OP_SEND,
	[IB_OPCODE_SEND_LAST] = HCASIM_OP_SEND | HCASIM_OP_LAST,
	[IB_OPCODE_SEND_LAST_WITH_IMMEDIATE] = HCASIM_OP_SEND | HCASIM_OP_LAST | HCASIM_OP_IMM,
	[IB_OPCODE_SEND_ONLY] = HCASIM_OP_SEND | HCASIM_OP_ONLY,
	[IB_OPCODE_SEND_ONLY_WITH_IMMEDIATE] = HCASIM_OP_SEND | HCASIM_OP_ONLY | HCASIM_OP_IMM,
	[IB_OPCODE_RDMA_WRITE_FIRST] = HCASIM_OP_WRITE | HCASIM_OP_FIRST | HCASIM_OP_RETH,
	[IB_OPCODE_RDMA_WRITE_MIDDLE] = HCASIM_OP_WRITE,
	[IB_OPCODE_RDMA_WRITE_LAST] = HCASIM_OP_WRITE | HCASIM_OP_LAST,
	[IB_OPCODE_RDMA_WRITE_LAST_WITH_IMMEDIATE] =
		HCASIM_OP_WRITE | HCASIM_OP_LAST | HCASIM_OP_IMM,
	[IB_OPCODE_RDMA_WRITE_ONLY] = HCASIM_OP_WRITE | HCASIM_OP_ONLY | HCASIM_OP_RETH,
	[IB_OPCODE_RDMA_WRITE_ONLY_WITH_IMMEDIATE] =
		HCASIM_OP_WRITE | HCASIM_OP_ONLY | HCASIM_OP_RETH | HCASIM_OP_IMM,
	[IB_OPCODE_RDMA_READ_REQUEST] = HCASIM_OP_READ | HCASIM_OP_ONLY | HCASIM_OP_RETH,
	[IB_OPCODE_RDMA_READ_RESPONSE_FIRST] =
		HCASIM_OP_RESPONSE | HCASIM_OP_FIRST | HCASIM_OP_AETH,
	[IB_OPCODE_RDMA_READ_RESPONSE_MIDDLE] = HCASIM_OP_RESPONSE,
	[IB_OPCODE_RDMA_READ_RESPONSE_LAST] = HCASIM_OP_RESPONSE | HCASIM_OP_LAST | HCASIM_OP_AETH,
	[IB_OPCODE_RDMA_READ_RESPONSE_ONLY] = HCASIM_OP_RESPONSE | HCASIM_OP_ONLY | HCASIM_OP_AETH,
	[IB_OPCODE_ACKNOWLEDGE] = HCASIM_OP_ACK | HCASIM_OP_AETH,
	[IB_OPCODE_SEND_LAST_WITH_INVALIDATE] =
		HCASIM_OP_SEND | HCASIM_OP_LAST | HCASIM_OP_INVALIDATE,
	[IB_OPCODE_SEND_ONLY_WITH_INVALIDATE] =
		HCASIM_OP_SEND | HCASIM_OP_ONLY | HCASIM_OP_INVALIDATE,
};

/* Returns 0 for an opcode that is not simulated. */
unsigned int hcasim_opcode_flags(u8 opcode)
{
	u8 operation = opcode & ~HCASIM_SERVICE;

	if (opcode == IB_OPCODE_UD_SEND_ONLY || opcode == IB_OPCODE_UD_SEND_ONLY_WITH_IMMEDIATE)
		return operations[operation] | HCASIM_OP_DETH;
	if ((opcode & HCASIM_SERVICE) == IB_OPCODE_RC ||
	    (opcode >= IB_OPCODE_UC && opcode <= IB_OPCODE_UC_RDMA_WRITE_ONLY_WITH_IMMEDIATE))
		return operations[operation];
	return 0;
}

/* Returns the opcode that has @op_flags. The flags for the DETH, RETH and AETH are left out. */
u8 hcasim_opcode(u8 service, unsigned int op_flags)
{
	u8 operation;

	for (operation = 0; operation < ARRAY_SIZE(operations) - 1; operation++)
		if ((operations[operation] & ~IMPLIED) == op_flags)
			break;
	return service | operation;
}

static unsigned int hcasim_header_bytes(unsigned int flags)
{
	return IB_BTH_BYTES + (flags & HCASIM_OP_DETH ? IB_DETH_BYTES : 0) +
	       (flags & HCASIM_OP_RETH ? RETH_BYTES : 0) + (flags & HCASIM_OP_AETH ? 4 : 0) +
	       (flags & (HCASIM_OP_IMM | HCASIM_OP_INVALIDATE) ? 4 : 0);
}

static void hcasim_put_be32(struct sk_buff *skb, u32 value)
{
	put_unaligned_be32(value, skb_put(skb, 4));
}

/*
 * Builds a packet from the BTH to the ICRC, which is left as zero. Points pkt->payload at
 * pkt->length bytes for the caller to fill in.
 */
struct sk_buff *hcasim_packet_build(struct hcasim_packet *pkt)
{
	unsigned int flags = hcasim_opcode_flags(pkt->opcode);
	unsigned int pad = -pkt->length & 3;
	struct sk_buff *skb;

	/*
	 * GFP_NOIO, because reclaim could wait for a disk that is itself waiting for this
	 * packet.
	 */
	skb = alloc_skb(HEADROOM + hcasim_header_bytes(flags) + pkt->length + pad + IB_ICRC_BYTES +
				HCASIM_VCRC_BYTES,
			GFP_NOIO);
	if (!skb)
		return NULL;
	skb_reserve(skb, HEADROOM);

	skb_put_u8(skb, pkt->opcode);
	skb_put_u8(skb, (pkt->solicited ? BTH_SOLICITED : 0) |
			(pkt->has_alternate ? 0 : BTH_MIGRATED) | FIELD_PREP(BTH_PAD, pad));
	put_unaligned_be16(pkt->pkey, skb_put(skb, 2));
	hcasim_put_be32(skb, pkt->dest_qp & HCASIM_24_BITS);
	hcasim_put_be32(skb, (pkt->ack_request ? BTH_ACK_REQUEST : 0) | pkt->psn);
	if (flags & HCASIM_OP_DETH) {
		hcasim_put_be32(skb, pkt->qkey);
		hcasim_put_be32(skb, pkt->src_qp);
	}
	if (flags & HCASIM_OP_RETH) {
		put_unaligned_be64(pkt->address, skb_put(skb, 8));
		hcasim_put_be32(skb, pkt->rkey);
		hcasim_put_be32(skb, pkt->dma_length);
	}
	if (flags & HCASIM_OP_AETH)
		hcasim_put_be32(skb, pkt->syndrome << 24 | (pkt->msn & HCASIM_24_BITS));
	if (flags & (HCASIM_OP_IMM | HCASIM_OP_INVALIDATE))
		hcasim_put_be32(skb, be32_to_cpu(pkt->imm_or_rkey));
	pkt->payload = skb_put(skb, pkt->length);
	skb_put_zero(skb, pad + IB_ICRC_BYTES);
	return skb;
}

static u32 hcasim_pull_be32(u8 **cursor)
{
	*cursor += 4;
	return get_unaligned_be32(*cursor - 4);
}

/* @length counts from the start of the BTH, and does not include the ICRC. */
bool hcasim_packet_parse(struct hcasim_packet *pkt, u8 *bth, int length)
{
	u8 *cursor = bth + 4;
	unsigned int flags;
	u32 word;

	if (length < IB_BTH_BYTES || length % 4 || bth[1] & BTH_VERSION)
		return false;
	flags = hcasim_opcode_flags(bth[0]);
	length -= hcasim_header_bytes(flags) + FIELD_GET(BTH_PAD, bth[1]);
	if (!flags || length < 0)
		return false;

	pkt->opcode = bth[0];
	pkt->solicited = bth[1] & BTH_SOLICITED;
	pkt->has_alternate = !(bth[1] & BTH_MIGRATED);
	pkt->pkey = get_unaligned_be16(bth + 2);
	pkt->dest_qp = hcasim_pull_be32(&cursor) & HCASIM_24_BITS;
	word = hcasim_pull_be32(&cursor);
	pkt->ack_request = word & BTH_ACK_REQUEST;
	pkt->psn = word & HCASIM_24_BITS;
	if (flags & HCASIM_OP_DETH) {
		pkt->qkey = hcasim_pull_be32(&cursor);
		pkt->src_qp = hcasim_pull_be32(&cursor) & HCASIM_24_BITS;
	}
	if (flags & HCASIM_OP_RETH) {
		pkt->address = (u64)hcasim_pull_be32(&cursor) << 32;
		pkt->address |= hcasim_pull_be32(&cursor);
		pkt->rkey = hcasim_pull_be32(&cursor);
		pkt->dma_length = hcasim_pull_be32(&cursor);
	}
	if (flags & HCASIM_OP_AETH) {
		word = hcasim_pull_be32(&cursor);
		pkt->syndrome = word >> 24;
		pkt->msn = word & HCASIM_24_BITS;
	}
	if (flags & (HCASIM_OP_IMM | HCASIM_OP_INVALIDATE))
		pkt->imm_or_rkey = cpu_to_be32(hcasim_pull_be32(&cursor));
	pkt->payload = cursor;
	pkt->length = length;
	return true;
}

/* An IPv6 header is a GRH with another @next_header. */
void hcasim_push_grh(struct sk_buff *skb, const struct ib_global_route *route,
		     const union ib_gid *sgid, u8 next_header)
{
	struct ib_grh grh = {
		.version_tclass_flow = cpu_to_be32(6 << 28 | route->traffic_class << 20 |
						   (route->flow_label & IB_GRH_FLOWLABEL_MASK)),
		.paylen = cpu_to_be16(skb->len),
		.next_hdr = next_header,
		.hop_limit = route->hop_limit,
		.sgid = *sgid,
		.dgid = route->dgid,
	};

	memcpy(skb_push(skb, sizeof(grh)), &grh, sizeof(grh));
}
