/* SPDX-License-Identifier: GPL-2.0 */
/* Packets: the transport headers, which InfiniBand and RoCE share. */
#ifndef HCASIM_PACKET_H
#define HCASIM_PACKET_H

#include <linux/if_ether.h>
#include <linux/skbuff.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_pack.h>
#include <rdma/ib_verbs.h>

#define HCASIM_24_BITS		0xffffff
#define HCASIM_GRH_NEXT_BTH	0x1b
#define HCASIM_VCRC_BYTES	2

/* The top bits of an opcode: IB_OPCODE_RC, IB_OPCODE_UC or IB_OPCODE_UD. */
#define HCASIM_SERVICE		0xe0

/* Flags that describe an opcode: its operation, its place in a message, and its extra headers. */
enum {
	HCASIM_OP_SEND		= BIT(0),
	HCASIM_OP_WRITE		= BIT(1),
	HCASIM_OP_READ		= BIT(2),
	HCASIM_OP_RESPONSE	= BIT(3),
	HCASIM_OP_ACK		= BIT(4),
	HCASIM_OP_FIRST		= BIT(5),
	HCASIM_OP_LAST		= BIT(6),
	HCASIM_OP_IMM		= BIT(7),
	HCASIM_OP_INVALIDATE	= BIT(8),
	HCASIM_OP_DETH		= BIT(9),
	HCASIM_OP_RETH		= BIT(10),
	HCASIM_OP_AETH		= BIT(11),
};

#define HCASIM_OP_ONLY		(HCASIM_OP_FIRST | HCASIM_OP_LAST)

/* The syndrome in an AETH: its kind, and five bits whose meaning depends on the kind. */
enum {
	HCASIM_AETH_KIND	= 0x60,
	HCASIM_AETH_VALUE	= 0x1f,
	HCASIM_AETH_ACK		= 0x00,
	HCASIM_AETH_RNR		= 0x20,
	HCASIM_ACK_NO_CREDITS	= 0x1f,
	HCASIM_NAK_SEQUENCE	= 0x60,
	HCASIM_NAK_INVALID	= 0x61,
	HCASIM_NAK_ACCESS	= 0x62,
	HCASIM_NAK_OPERATION	= 0x63,
};

/* A parsed packet. The pointers point into its sk_buff, and the owner of the sk_buff owns this. */
struct hcasim_packet {
	/* The fields of the layers below the transport; filled in only for a received packet. */
	enum rdma_network_type network;
	u16 slid;
	u16 dlid;
	u8 sl;
	u16 vlan_id;
	u8 smac[ETH_ALEN];
	/* The GRH or IP header, or NULL. The two GIDs are valid only if this is set. */
	const void *global;
	union ib_gid sgid;
	union ib_gid dgid;

	u8 opcode;
	bool solicited;
	/* The inverse of MigReq. */
	bool has_alternate;
	bool ack_request;
	u16 pkey;
	u32 dest_qp;
	u32 psn;
	u32 qkey;
	u32 src_qp;
	u64 address;
	u32 rkey;
	u32 dma_length;
	u8 syndrome;
	u32 msn;
	/* Immediate data, or the key to invalidate. */
	__be32 imm_or_rkey;
	u8 *payload;
	u32 length;
};

static inline u32 hcasim_psn_add(u32 psn, int count)
{
	return (psn + count) & HCASIM_24_BITS;
}

/* How far @a is ahead of @b; negative if it is behind. */
static inline int hcasim_psn_diff(u32 a, u32 b)
{
	return sign_extend32(a - b, 23);
}

static inline bool hcasim_is_mad(const struct hcasim_packet *pkt)
{
	return pkt->opcode == IB_OPCODE_UD_SEND_ONLY && pkt->dest_qp <= 1 &&
	       pkt->length == sizeof(struct ib_mad);
}

unsigned int hcasim_opcode_flags(u8 opcode);
u8 hcasim_opcode(u8 service, unsigned int meaning);
struct sk_buff *hcasim_packet_build(struct hcasim_packet *pkt);
bool hcasim_packet_parse(struct hcasim_packet *pkt, u8 *bth, int length);
void hcasim_push_grh(struct sk_buff *skb, const struct ib_global_route *route,
		     const union ib_gid *sgid, u8 next_header);

#endif /* HCASIM_PACKET_H */
