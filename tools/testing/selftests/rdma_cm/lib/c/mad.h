/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The layout of CM messages (IBTA volume 1, chapter 12, and annex A11). Shares
 * nothing with the modules' codec, so that a mistake there cannot cancel out.
 */
#ifndef MAD_H
#define MAD_H

#include <stdbool.h>
#include <stdint.h>

#define MAD_LEN		256
#define MAD_HDR_LEN	24

struct mad {
	uint8_t bytes[MAD_LEN];
};

enum mad_attr {
	REQ = 0x10,
	MRA,
	REJ,
	REP,
	RTU,
	DREQ,
	DREP,
	SIDR_REQ,
	SIDR_REP,
	LAP,
	APR,
};

/* Our own extensions, as Documentation/internals/retransmission.rst lays them out. */
#define EXTENSION_ATTR		0xff00
#define EXTENSION_MAGIC		0x7263
#define FEATURE_EARLY_COPIES	1
#define FEATURE_BUNDLES		2
/* And those of Documentation/internals/negotiation.rst. */
#define NEGOTIATING_TID_KEY	0x7263d1a6
#define TERMS(mtu, tos)		(0x72630000 | (mtu) << 8 | (tos))

/* Which message a REJ or an MRA is about. */
enum mad_about {
	ABOUT_REQ,
	ABOUT_REP,
	ABOUT_OTHER,
};

/* A field is its first bit, counted from the top of byte 0, and its width. */
#define HDR(byte, bit, width)	(((byte) * 8 + (bit)) << 8 | (width))
#define BODY(byte, bit, width)	HDR(MAD_HDR_LEN + (byte), bit, width)

enum mad_field {
	MAD_BASE_VERSION	= HDR(0, 0, 8),
	MAD_CLASS		= HDR(1, 0, 8),
	MAD_CLASS_VERSION	= HDR(2, 0, 8),
	MAD_METHOD		= HDR(3, 0, 8),
	MAD_STATUS		= HDR(4, 0, 16),
	MAD_CLASS_SPECIFIC	= HDR(6, 0, 16),
	MAD_TID			= HDR(8, 0, 64),
	MAD_ATTR		= HDR(16, 0, 16),
	MAD_ATTR_MOD		= HDR(20, 0, 32),

	/* The communication ids, as the sender names them. REQ and SIDR have only the first. */
	LOCAL_ID		= BODY(0, 0, 32),
	REMOTE_ID		= BODY(4, 0, 32),

	REQ_RESERVED		= BODY(4, 0, 8),
	REQ_VENDOR		= BODY(5, 0, 24),
	REQ_SERVICE		= BODY(8, 0, 64),
	REQ_GUID		= BODY(16, 0, 64),
	REQ_QPN			= BODY(32, 0, 24),
	REQ_RESPONDER		= BODY(35, 0, 8),
	REQ_INITIATOR		= BODY(39, 0, 8),
	REQ_REMOTE_TIMEOUT	= BODY(43, 0, 5),
	REQ_TRANSPORT		= BODY(43, 5, 2),
	REQ_FLOW_CONTROL	= BODY(43, 7, 1),
	REQ_PSN			= BODY(44, 0, 24),
	REQ_LOCAL_TIMEOUT	= BODY(47, 0, 5),
	REQ_RETRY		= BODY(47, 5, 3),
	REQ_PKEY		= BODY(48, 0, 16),
	REQ_MTU			= BODY(50, 0, 4),
	REQ_RNR_RETRY		= BODY(50, 5, 3),
	REQ_CM_RETRIES		= BODY(51, 0, 4),
	REQ_SRQ			= BODY(51, 4, 1),
	REQ_LOCAL_LID		= BODY(52, 0, 16),
	REQ_REMOTE_LID		= BODY(54, 0, 16),
	REQ_LOCAL_GID		= BODY(56, 0, 128),
	REQ_REMOTE_GID		= BODY(72, 0, 128),
	REQ_FLOW_LABEL		= BODY(88, 0, 20),
	REQ_TRAFFIC_CLASS	= BODY(92, 0, 8),
	REQ_HOP_LIMIT		= BODY(93, 0, 8),
	REQ_SL			= BODY(94, 0, 4),
	REQ_SUBNET_LOCAL	= BODY(94, 4, 1),
	REQ_ACK_TIMEOUT		= BODY(95, 0, 5),
	REQ_ALT_PATH		= BODY(96, 0, 0),
	REQ_DATA		= BODY(140, 0, 0),

	MRA_ABOUT		= BODY(8, 0, 2),
	MRA_TIMEOUT		= BODY(9, 0, 5),

	REJ_ABOUT		= BODY(8, 0, 2),
	REJ_INFO_LEN		= BODY(9, 0, 7),
	REJ_REASON		= BODY(10, 0, 16),
	REJ_INFO_GUID		= BODY(12, 0, 64),
	REJ_DATA		= BODY(84, 0, 0),

	REP_QKEY		= BODY(8, 0, 32),
	REP_QPN			= BODY(12, 0, 24),
	REP_VENDOR_HIGH		= BODY(15, 0, 8),
	REP_VENDOR_MID		= BODY(19, 0, 8),
	REP_PSN			= BODY(20, 0, 24),
	REP_VENDOR_LOW		= BODY(23, 0, 8),
	REP_RESPONDER		= BODY(24, 0, 8),
	REP_INITIATOR		= BODY(25, 0, 8),
	REP_ACK_DELAY		= BODY(26, 0, 5),
	REP_FLOW_CONTROL	= BODY(26, 7, 1),
	REP_RNR_RETRY		= BODY(27, 0, 3),
	REP_SRQ			= BODY(27, 3, 1),
	REP_GUID		= BODY(28, 0, 64),
	REP_DATA		= BODY(36, 0, 0),

	DREQ_QPN		= BODY(8, 0, 24),

	SIDR_REQ_PKEY		= BODY(4, 0, 16),
	SIDR_REQ_SERVICE	= BODY(8, 0, 64),
	SIDR_REQ_DATA		= BODY(16, 0, 0),

	SIDR_REP_STATUS		= BODY(4, 0, 8),
	SIDR_REP_QPN		= BODY(8, 0, 24),
	SIDR_REP_SERVICE	= BODY(12, 0, 64),
	SIDR_REP_QKEY		= BODY(20, 0, 32),
	SIDR_REP_DATA		= BODY(96, 0, 0),

	HELLO_NO_IDS		= BODY(0, 0, 64),
	HELLO_IS_REPLY		= BODY(11, 7, 1),
	HELLO_FEATURES		= BODY(12, 0, 32),
	HELLO_EPOCH		= BODY(16, 0, 32),
};

/* What the private data of a request to an IP address starts with. */
struct ip_header {
	uint8_t version;
	uint8_t ip_version;	/* in the high nibble */
	uint16_t src_port;
	uint32_t src[4];
	uint32_t dst[4];
};

struct mad mad_new(enum mad_attr attr, uint64_t tid);
struct mad mad_hello(bool is_reply, uint32_t features, uint32_t epoch);
struct mad mad_early_copy(struct mad mad);
uint64_t mad_get(const struct mad *mad, enum mad_field field);
void mad_set(struct mad *mad, enum mad_field field, uint64_t value);
/* Returns the address of a field that is not a number, such as a GID or private data. */
void *mad_at(struct mad *mad, enum mad_field field);
const char *mad_name(enum mad_attr attr);

#endif
