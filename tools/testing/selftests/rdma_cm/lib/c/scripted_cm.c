// SPDX-License-Identifier: GPL-2.0
/* A scripted CM that sends and receives RoCE v2 MADs on a UDP socket; see scripted_cm.h. */
#include <endian.h>
#include <netinet/ip.h>
#include <netinet/udp.h>

#include "scripted_cm.h"

#define ROCE_UDP_PORT	4791
#define UD_SEND_ONLY	0x64
#define GSI_QPN		1
#define GSI_QKEY	0x80010000
#define ICRC_LEN	4

/* The base and the datagram transport header. */
struct ud_header {
	uint8_t opcode;
	uint8_t flags;
	uint16_t pkey;
	uint32_t dst_qpn;
	uint32_t psn;
	uint32_t qkey;
	uint32_t src_qpn;
};

struct packet {
	struct ud_header ud;
	uint8_t payload[2 * MAD_LEN + ICRC_LEN];
};

static uint32_t crc32(uint32_t crc, const void *data, size_t len)
{
	for (const uint8_t *byte = data; len--; byte++) {
		crc ^= *byte;
		for (int i = 0; i < 8; i++)
			crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
	}
	return crc;
}

/*
 * The ICRC covers the IP and UDP headers, with ones in the fields that a router
 * may change. An unconnected socket that forbids fragments sends IP id 0.
 */
static uint32_t icrc(struct peer *peer, struct packet packet, size_t len)
{
	struct {
		uint8_t lrh[8];
		struct iphdr ip;
		struct udphdr udp;
	} masked = {
		.lrh = { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff },
		.ip = {
			.version = 4,
			.ihl = 5,
			.tos = 0xff,
			.tot_len = htons(sizeof(masked.ip) + sizeof(masked.udp) + len + ICRC_LEN),
			.frag_off = htons(IP_DF),
			.ttl = 0xff,
			.protocol = IPPROTO_UDP,
			.check = 0xffff,
			.saddr = peer->addr.in.sin_addr.s_addr,
			.daddr = env.addr.in.sin_addr.s_addr,
		},
		.udp = {
			.source = htons(ROCE_UDP_PORT),
			.dest = htons(ROCE_UDP_PORT),
			.len = htons(sizeof(masked.udp) + len + ICRC_LEN),
			.check = 0xffff,
		},
	};

	packet.ud.dst_qpn |= htonl(0xff000000);
	return htole32(~crc32(crc32(~0U, &masked, sizeof(masked)), &packet, len));
}

struct peer *peer_new(void)
{
	struct peer *peer = calloc(1, sizeof(*peer));
	int pmtu = IP_PMTUDISC_DO;

	CHECK(peer);
	peer->fd = peer_socket(SOCK_DGRAM, ROCE_UDP_PORT, &peer->addr);
	CHECK_OK(setsockopt(peer->fd, IPPROTO_IP, IP_MTU_DISCOVER, &pmtu, sizeof(pmtu)));
	peer->addr = addr_with_port(peer->addr, PEER_PORT);
	peer->id = ntohl(peer->addr.in.sin_addr.s_addr) << 16;
	peer->guid = 0x02ULL << 56 | ntohl(peer->addr.in.sin_addr.s_addr);
	peer_renew(peer);
	return peer;
}

struct peer *peer_new_of_ours(void)
{
	struct peer *peer = peer_new();

	peer->is_ours = true;
	return peer;
}

void peer_renew(struct peer *peer)
{
	peer->id++;
	peer->tid = 0x7e57ULL << 32 | peer->id;
	peer->remote_id = 0;
}

void peer_send_bytes(struct peer *peer, const void *bytes, size_t len)
{
	union addr dst = addr_with_port(env.addr, ROCE_UDP_PORT);
	size_t pad = -len % 4, total = sizeof(struct ud_header) + len + pad;
	struct packet packet = {
		.ud.opcode = UD_SEND_ONLY,
		.ud.flags = pad << 4,
		.ud.pkey = 0xffff,
		.ud.dst_qpn = htonl(GSI_QPN),
		.ud.qkey = htonl(GSI_QKEY),
		.ud.src_qpn = htonl(GSI_QPN),
	};
	uint32_t crc;

	CHECK(total + ICRC_LEN <= sizeof(packet));
	memcpy(packet.payload, bytes, len);
	crc = icrc(peer, packet, total);
	memcpy(packet.payload + len + pad, &crc, ICRC_LEN);
	CHECK_OK(sendto(peer->fd, &packet, total + ICRC_LEN, 0, &dst.sa, addr_len(dst)));
}

void peer_send(struct peer *peer, struct mad mad)
{
	peer_send_bytes(peer, &mad, sizeof(mad));
}

bool peer_receive_raw(struct peer *peer, struct mad *mad, int ms)
{
	struct packet packet;

	if (!readable(peer->fd, ms))
		return false;
	CHECK_EQ(recv(peer->fd, &packet, sizeof(packet), 0),
		 sizeof(packet.ud) + MAD_LEN + ICRC_LEN);
	CHECK_EQ(packet.ud.opcode, UD_SEND_ONLY);
	CHECK_EQ(packet.ud.pkey, 0xffff);
	CHECK_EQ(ntohl(packet.ud.dst_qpn), GSI_QPN);
	CHECK_EQ(ntohl(packet.ud.qkey), GSI_QKEY);
	memcpy(mad, packet.payload, MAD_LEN);
	return true;
}

/* Handles a hello or an early copy. Returns false if the case is not to see the message. */
static bool read_extension(struct peer *peer, struct mad *mad)
{
	int attr = mad_get(mad, MAD_ATTR) - EXTENSION_ATTR;

	if (attr < 0)
		return true;
	CHECK_FIELD(mad, MAD_CLASS_SPECIFIC, EXTENSION_MAGIC);
	if (!attr) {
		peer->hellos++;
		if (peer->is_ours && !mad_get(mad, HELLO_IS_REPLY))
			peer_send(peer, mad_hello(true, FEATURE_EARLY_COPIES, 1));
		return false;
	}
	peer->early_copies++;
	mad_set(mad, MAD_ATTR, attr);
	mad_set(mad, MAD_CLASS_SPECIFIC, 0);
	if (attr == REQ)
		mad_set(mad, REQ_RESERVED, 0);
	return peer->is_ours;
}

bool peer_receive(struct peer *peer, struct mad *mad, int ms)
{
	long long deadline = now_ms() + ms;

	while (peer_receive_raw(peer, mad, deadline - now_ms()))
		if (read_extension(peer, mad))
			return true;
	return false;
}

static bool receive_new_message(struct peer *peer, struct mad *mad, int ms)
{
	long long deadline = now_ms() + ms;

	while (peer_receive(peer, mad, deadline - now_ms()))
		if (memcmp(mad, &peer->last_request, sizeof(*mad)))
			return true;
	return false;
}

struct mad peer_expect(const char *where, struct peer *peer, enum mad_attr attr)
{
	struct mad mad, blank = mad_new(attr, 0);

	if (!receive_new_message(peer, &mad, PROMPT_MS))
		fail(where, "the peer got no %s", mad_name(attr));
	if (mad_get(&mad, MAD_ATTR) != attr)
		fail(where, "the peer got %s, not %s", mad_name(mad_get(&mad, MAD_ATTR)),
		     mad_name(attr));
	/* Versions, class, method and status. */
	check_mem(where, "the MAD header", &mad, &blank, 8);

	if (attr == REQ || attr == REP || attr == DREQ)
		peer->last_request = mad;
	if (attr == REQ || attr == SIDR_REQ || attr == DREQ)
		peer->tid = mad_get(&mad, MAD_TID);
	if (attr == REQ || attr == SIDR_REQ || attr == REP)
		peer->remote_id = mad_get(&mad, LOCAL_ID);
	if (attr == REQ || attr == REP)
		peer->remote_qpn = mad_get(&mad, attr == REQ ? REQ_QPN : REP_QPN);
	if (attr == REP || attr == RTU || attr == MRA || attr == DREP || attr == SIDR_REP)
		check_eq(where, "the answer's TID", mad_get(&mad, MAD_TID), peer->tid);
	if (attr == REP || attr == RTU || attr == MRA || attr == DREP)
		check_eq(where, "the peer's id", mad_get(&mad, REMOTE_ID), peer->id);
	return mad;
}

struct mad peer_expect_rej(const char *where, struct peer *peer, enum mad_about about, int reason)
{
	struct mad rej = peer_expect(where, peer, REJ);

	check_eq(where, "the REJ's reason", mad_get(&rej, REJ_REASON), reason);
	check_eq(where, "the rejected message", mad_get(&rej, REJ_ABOUT), about);
	check_eq(where, "the REJ's TID", mad_get(&rej, MAD_TID), peer->tid);
	if (reason != REJ_TIMEOUT)
		check_eq(where, "the peer's id", mad_get(&rej, REMOTE_ID), peer->id);
	return rej;
}

void peer_expect_quiet(const char *where, struct peer *peer)
{
	struct mad mad;

	if (receive_new_message(peer, &mad, QUIET_MS))
		fail(where, "the peer got an unexpected %s", mad_name(mad_get(&mad, MAD_ATTR)));
}

int peer_count_duplicates(struct peer *peer, const struct mad *first, int ms)
{
	long long deadline = now_ms() + ms;
	struct mad mad;
	int count = 0;

	for (; peer_receive(peer, &mad, deadline - now_ms()); count++)
		CHECK_MEM(&mad, first, sizeof(mad));
	return count;
}

void peer_sync(struct peer *peer)
{
	struct peer probe = *peer;

	peer_renew(&probe);
	peer_send(peer, peer_dreq(&probe));
	PEER_EXPECT(&probe, DREP);
}

uint64_t service_id(enum rdma_port_space ps, int port)
{
	return (uint64_t)ps << 16 | port;
}

struct ip_header ip_header(union addr src, union addr dst)
{
	return (struct ip_header) {
		.ip_version = 4 << 4,
		.src_port = src.in.sin_port,
		.src[3] = src.in.sin_addr.s_addr,
		.dst[3] = dst.in.sin_addr.s_addr,
	};
}

struct mad peer_plain(struct peer *peer, enum mad_attr attr)
{
	struct mad mad = mad_new(attr, peer->tid);

	mad_set(&mad, LOCAL_ID, peer->id);
	if (attr != REQ && attr != SIDR_REQ)
		mad_set(&mad, REMOTE_ID, peer->remote_id);
	return mad;
}

struct mad peer_req(struct peer *peer, struct rdma_cm_id *listener)
{
	union ibv_gid local = addr_gid(peer->addr), remote = addr_gid(env.addr);
	struct ip_header ip = ip_header(peer->addr, env.addr);
	struct mad req = peer_plain(peer, REQ);

	mad_set(&req, REQ_SERVICE, service_id(listener->ps, addr_port(id_local(listener))));
	mad_set(&req, REQ_GUID, peer->guid);
	mad_set(&req, REQ_QPN, PEER_QPN);
	mad_set(&req, REQ_PSN, PEER_PSN);
	mad_set(&req, REQ_REMOTE_TIMEOUT, CM_RESPONSE_TIMEOUT);
	mad_set(&req, REQ_LOCAL_TIMEOUT, CM_RESPONSE_TIMEOUT);
	mad_set(&req, REQ_CM_RETRIES, CM_RETRIES);
	mad_set(&req, REQ_PKEY, 0xffff);
	mad_set(&req, REQ_MTU, IBV_MTU_1024);
	mad_set(&req, REQ_LOCAL_LID, 0xffff);
	mad_set(&req, REQ_REMOTE_LID, 0xffff);
	mad_set(&req, REQ_HOP_LIMIT, 64);
	mad_set(&req, REQ_ACK_TIMEOUT, PEER_ACK_TIMEOUT);
	memcpy(mad_at(&req, REQ_LOCAL_GID), &local, sizeof(local));
	memcpy(mad_at(&req, REQ_REMOTE_GID), &remote, sizeof(remote));
	memcpy(mad_at(&req, REQ_DATA), &ip, sizeof(ip));
	return req;
}

struct mad peer_sidr_req(struct peer *peer, struct rdma_cm_id *listener)
{
	struct ip_header ip = ip_header(peer->addr, env.addr);
	struct mad req = peer_plain(peer, SIDR_REQ);

	mad_set(&req, SIDR_REQ_PKEY, 0xffff);
	mad_set(&req, SIDR_REQ_SERVICE, service_id(listener->ps, addr_port(id_local(listener))));
	memcpy(mad_at(&req, SIDR_REQ_DATA), &ip, sizeof(ip));
	return req;
}

struct mad peer_rep(struct peer *peer)
{
	struct mad rep = peer_plain(peer, REP);

	mad_set(&rep, REP_QPN, PEER_QPN);
	mad_set(&rep, REP_PSN, PEER_PSN);
	mad_set(&rep, REP_GUID, peer->guid);
	return rep;
}

struct mad peer_sidr_rep(struct peer *peer, struct mad *req, enum sidr_status status)
{
	struct mad rep = mad_new(SIDR_REP, mad_get(req, MAD_TID));

	mad_set(&rep, LOCAL_ID, mad_get(req, LOCAL_ID));
	mad_set(&rep, SIDR_REP_STATUS, status);
	mad_set(&rep, SIDR_REP_QPN, PEER_QPN);
	mad_set(&rep, SIDR_REP_SERVICE, mad_get(req, SIDR_REQ_SERVICE));
	mad_set(&rep, SIDR_REP_QKEY, RDMA_UDP_QKEY);
	return rep;
}

struct mad peer_rej(struct peer *peer, enum mad_about about, int reason)
{
	struct mad rej = peer_plain(peer, REJ);

	mad_set(&rej, REJ_ABOUT, about);
	mad_set(&rej, REJ_REASON, reason);
	if (reason == REJ_TIMEOUT) {
		mad_set(&rej, REJ_INFO_LEN, sizeof(peer->guid));
		mad_set(&rej, REJ_INFO_GUID, peer->guid);
	}
	return rej;
}

struct mad peer_mra(struct peer *peer, enum mad_about about, int timeout)
{
	struct mad mra = peer_plain(peer, MRA);

	mad_set(&mra, MRA_ABOUT, about);
	mad_set(&mra, MRA_TIMEOUT, timeout);
	return mra;
}

struct mad peer_dreq(struct peer *peer)
{
	struct mad dreq = peer_plain(peer, DREQ);

	mad_set(&dreq, DREQ_QPN, peer->remote_qpn);
	return dreq;
}

struct rdma_cm_id *peer_resolved(struct peer *peer, enum rdma_port_space ps)
{
	return id_resolved(ps, peer->addr);
}

/* Takes @id from @state to the next one on its side. */
static void advance(struct peer *peer, struct rdma_cm_id *id, enum cm_state state)
{
	switch (state) {
	case REQ_SENT:
		peer_send(peer, peer_rep(peer));
		EXPECT(id, CONNECT_RESPONSE, 0);
		break;
	case REP_RECEIVED:
		CHECK_OK(rdma_establish(id));
		PEER_EXPECT(peer, RTU);
		break;
	case ACTIVE_ESTABLISHED:
		CHECK_OK(rdma_disconnect(id));
		PEER_EXPECT(peer, DREQ);
		break;
	case ACTIVE_DREQ_SENT:
		peer_send(peer, peer_plain(peer, DREP));
		EXPECT(id, DISCONNECTED, 0);
		break;
	case REQ_RECEIVED:
		CHECK_OK(id_accept(id, 0));
		PEER_EXPECT(peer, REP);
		break;
	case REP_SENT:
		peer_send(peer, peer_plain(peer, RTU));
		EXPECT(id, ESTABLISHED, 0);
		break;
	case PASSIVE_ESTABLISHED:
		peer_send(peer, peer_dreq(peer));
		EXPECT(id, DISCONNECTED, 0);
		break;
	case DREQ_RECEIVED:
		CHECK_OK(rdma_disconnect(id));
		PEER_EXPECT(peer, DREP);
		break;
	case TIMEWAIT:
		EXPECT(id, TIMEWAIT_EXIT, 0);
		break;
	}
}

struct rdma_cm_id *peer_drive_passive(struct peer *peer, struct rdma_cm_id *listener,
				      enum cm_state state)
{
	struct rdma_cm_id *id;

	peer_send(peer, peer_req(peer, listener));
	id = EXPECT_REQUEST(listener).id;
	for (enum cm_state at = REQ_RECEIVED; at < state; at++)
		advance(peer, id, at);
	return id;
}

struct rdma_cm_id *peer_drive(struct peer *peer, enum cm_state state)
{
	struct rdma_cm_id *id;

	if (state >= REQ_RECEIVED)
		return peer_drive_passive(peer, id_listening(RDMA_PS_TCP, env.addr), state);

	id = peer_resolved(peer, RDMA_PS_TCP);
	CHECK_OK(id_connect(id, 0));
	PEER_EXPECT(peer, REQ);
	for (enum cm_state at = REQ_SENT; at < state; at++)
		advance(peer, id, at);
	return id;
}

void peer_finish(struct peer *peer, struct rdma_cm_id *id, enum cm_state state)
{
	enum cm_state last = state >= REQ_RECEIVED ? DREQ_RECEIVED : ACTIVE_DREQ_SENT;

	for (; state <= last; state++)
		advance(peer, id, state);
}
