/* SPDX-License-Identifier: GPL-2.0 */
/* The verbs objects (AH, CQ, SRQ, QP and work requests), and the transport that uses them. */
#ifndef HCASIM_VERBS_H
#define HCASIM_VERBS_H

#include "hcasim.h"

#define HCASIM_MAX_WR		16384
#define HCASIM_MAX_SGE		32
#define HCASIM_MAX_INLINE	512
#define HCASIM_MAX_CQE		(BIT(18) - 1)
#define HCASIM_MAX_READS	16
#define HCASIM_MAX_MR_PAGES	512
/* This is kept small, because all packets of a message may be in memory at once. */
#define HCASIM_MAX_MESSAGE	BIT(24)

/* An address handle. It never changes. */
struct hcasim_ah {
	struct ib_ah ibah;
	struct rdma_ah_attr av;
};

struct hcasim_cq {
	struct ib_cq ibcq;
	/* Guards the rest. */
	spinlock_t lock;
	struct ib_wc *ring;
	unsigned int head;
	unsigned int count;
	enum ib_cq_notify_flags armed;
	bool overrun;
};

/* A receive work request. Its queue's lock guards it, and once it is dequeued hcasim_lock does. */
struct hcasim_recv {
	struct list_head list;
	u64 wr_id;
	unsigned int num_sge;
	struct ib_sge sge[];
};

struct hcasim_rq {
	/* Guards the list and its count. The limits never change. */
	spinlock_t lock;
	struct list_head posted;
	unsigned int count;
	unsigned int max_wr;
	unsigned int max_sge;
};

struct hcasim_srq {
	struct ib_srq ibsrq;
	struct hcasim_rq rq;
	/* hcasim_lock guards it. */
	unsigned int limit;
};

/*
 * A send work request. The caller that posts it owns it until it is queued; then
 * hcasim_lock guards it.
 */
struct hcasim_send {
	struct list_head list;
	u64 wr_id;
	enum ib_wr_opcode opcode;
	unsigned int flags;
	u32 length;
	__be32 imm_or_rkey;
	union {
		struct {
			struct rdma_ah_attr av;
			u32 qpn;
			u32 qkey;
			u16 pkey_index;
		} ud;
		struct {
			u64 address;
			u32 rkey;
		} rdma;
		struct hcasim_registration {
			u64 iova;
			u64 length;
			u32 key;
			int access;
		} reg;
	};

	/* Once it has been started, it uses @packets PSNs, beginning with @first_psn. */
	bool started;
	u32 first_psn;
	u32 packets;
	enum ib_wc_status status;

	unsigned int num_sge;
	/* With IB_SEND_INLINE, the data itself is here instead. */
	struct ib_sge sge[];
};

/* The state of a QP's sending half; under hcasim_lock. */
struct hcasim_requester {
	/* Requests that have been taken from the send queue, oldest first. */
	struct list_head active;
	/*
	 * In PSN order: the oldest unacknowledged PSN, the next to be sent, the first that
	 * has never been sent, and the first not assigned to a request.
	 */
	u32 unacked_psn;
	u32 next_psn;
	u32 unsent_psn;
	u32 free_psn;
	unsigned int reads;
	u8 retries;
	u8 rnr_retries;
	/* We are retransmitting from @unacked_psn, and nothing has been acknowledged since. */
	bool retransmitting;
	enum { HCASIM_IDLE, HCASIM_AWAIT_ACK, HCASIM_AWAIT_RNR_TIMER } waiting;
	unsigned long deadline;
	/* @deadline has passed, and the timer has waited once for packets already received. */
	bool timeout_deferred;
};

/* The state of a QP's receiving half; under hcasim_lock. @psn is the one that it expects next. */
struct hcasim_responder {
	u32 psn;
	/* How many PSNs before @psn have been executed. */
	s64 served;
	u32 msn;
	bool nak_sent;
	bool established;
	/* The message being received: HCASIM_OP_SEND, HCASIM_OP_WRITE, or 0 for none. */
	unsigned int operation;
	u32 offset;
	struct hcasim_recv *recv;
	u64 address;
	u32 rkey;
	u32 length;
};

/* A queue pair. hcasim_lock guards every field whose comment does not say otherwise. */
struct hcasim_qp {
	struct ib_qp ibqp;
	struct hcasim_hca *hca;
	bool signal_all;
	bool from_user;
	/* qp_state is written under sq_lock too, and cap never changes. */
	struct ib_qp_attr attr;

	/* Guards @sq and @sq_count. The count includes the requester's active requests. */
	spinlock_t sq_lock;
	struct list_head sq;
	unsigned int sq_count;
	struct hcasim_rq rq;

	struct hcasim_requester req;
	struct hcasim_responder resp;
	struct work_struct doorbell;
	struct delayed_work timer;
};

#define to_ah(ptr)	container_of(ptr, struct hcasim_ah, ibah)
#define to_cq(ptr)	container_of(ptr, struct hcasim_cq, ibcq)
#define to_srq(ptr)	container_of(ptr, struct hcasim_srq, ibsrq)
#define to_qp(ptr)	container_of(ptr, struct hcasim_qp, ibqp)

static inline bool hcasim_is_datagram(const struct hcasim_qp *qp)
{
	return qp->ibqp.qp_type == IB_QPT_UD || qp->ibqp.qp_type == IB_QPT_GSI ||
	       qp->ibqp.qp_type == IB_QPT_SMI;
}

static inline bool hcasim_is_reliable(const struct hcasim_qp *qp)
{
	return qp->ibqp.qp_type == IB_QPT_RC;
}

static inline u8 hcasim_service(const struct hcasim_qp *qp)
{
	if (hcasim_is_datagram(qp))
		return IB_OPCODE_UD;
	return hcasim_is_reliable(qp) ? IB_OPCODE_RC : IB_OPCODE_UC;
}

static inline bool hcasim_is_xrc(const struct hcasim_qp *qp)
{
	return qp->ibqp.qp_type == IB_QPT_XRC_INI || qp->ibqp.qp_type == IB_QPT_XRC_TGT;
}

static inline struct hcasim_port *hcasim_qp_port(const struct hcasim_qp *qp)
{
	return &qp->hca->ports[qp->attr.port_num - 1];
}

static inline u16 hcasim_qp_pkey(const struct hcasim_qp *qp)
{
	return be16_to_cpu(hcasim_qp_port(qp)->phys.pkeys[qp->attr.pkey_index]);
}

static inline u32 hcasim_qp_mtu(const struct hcasim_qp *qp)
{
	return ib_mtu_enum_to_int(hcasim_is_datagram(qp) ? hcasim_port_mtu(hcasim_qp_port(qp)) :
							   qp->attr.path_mtu);
}

static inline u32 hcasim_packets(const struct hcasim_qp *qp, u32 length)
{
	return length ? DIV_ROUND_UP(length, hcasim_qp_mtu(qp)) : 1;
}

/* The device's ops, in one struct for each file that implements some. */
extern const struct ib_device_ops hcasim_address_ops;
extern const struct ib_device_ops hcasim_cq_ops;
extern const struct ib_device_ops hcasim_mr_ops;
extern const struct ib_device_ops hcasim_multicast_ops;
extern const struct ib_device_ops hcasim_qp_ops;
extern const struct ib_device_ops hcasim_receive_ops;
extern const struct ib_device_ops hcasim_send_ops;

/* address.c */
bool hcasim_av_is_valid(struct ib_device *ibdev, const struct rdma_ah_attr *av);
void hcasim_av_copy(struct rdma_ah_attr *to, const struct rdma_ah_attr *from);

/* The rest need hcasim_lock. */

/* cq.c */
void hcasim_cq_push(struct ib_cq *ibcq, const struct ib_wc *wc, bool solicited);
void hcasim_cq_purge(struct ib_cq *ibcq, const struct ib_qp *ibqp);

/* migration.c */
bool hcasim_qp_migrate(struct hcasim_qp *qp);
void hcasim_migration_follow(struct hcasim_port *port, struct hcasim_qp *qp,
			     const struct hcasim_packet *pkt);
void hcasim_migration_arm(struct hcasim_qp *qp, const struct hcasim_packet *pkt);

/*
 * mr.c. @access is the access right that is needed. With a write access, data is copied
 * from @buffer to the region; otherwise from the region to @buffer.
 */
bool hcasim_mr_allows(struct ib_pd *pd, u32 key, u64 address, u32 length, int access);
bool hcasim_mr_copy(struct ib_pd *pd, u32 key, u64 address, void *buffer, u32 length, int access);
enum ib_wc_status hcasim_sge_copy(struct ib_pd *pd, const struct ib_sge *sge, unsigned int count,
				  u32 offset, void *buffer, u32 length, int access);
bool hcasim_mr_register(struct ib_pd *pd, const struct hcasim_registration *reg);
bool hcasim_mr_invalidate(struct ib_pd *pd, u32 key);

/* multicast.c */
void hcasim_multicast_deliver(struct hcasim_port *port, const struct hcasim_packet *pkt);
void hcasim_multicast_detach_all(struct hcasim_qp *qp);

/* port.c */
enum hcasim_counter hcasim_check_path(struct hcasim_port *port, const struct rdma_ah_attr *av,
				      const struct hcasim_packet *pkt);
void hcasim_port_deliver(struct hcasim_port *port, struct hcasim_qp *qp,
			 const struct hcasim_packet *pkt);

/* qp.c */
void hcasim_qp_event(struct hcasim_qp *qp, enum ib_event_type type);
void hcasim_qp_set_state(struct hcasim_qp *qp, enum ib_qp_state state);

/* receive_queue.c */
void hcasim_rq_init(struct hcasim_rq *rq, unsigned int max_wr, unsigned int max_sge);
void hcasim_rq_clear(struct hcasim_rq *rq);
bool hcasim_recv_take(struct hcasim_qp *qp);
void hcasim_recv_complete(struct hcasim_qp *qp, struct ib_wc *wc, bool solicited);
void hcasim_recv_flush(struct hcasim_qp *qp);

/* send_queue.c */
void hcasim_send_fetch(struct hcasim_qp *qp);
void hcasim_send_complete(struct hcasim_qp *qp, struct hcasim_send *send, enum ib_wc_status status);
void hcasim_send_flush(struct hcasim_qp *qp);
void hcasim_send_clear(struct hcasim_qp *qp);

/* requester.c */
void hcasim_requester_start(struct hcasim_qp *qp);
void hcasim_requester_run(struct hcasim_qp *qp);
void hcasim_requester_receive(struct hcasim_qp *qp, const struct hcasim_packet *pkt);
void hcasim_requester_timeout(struct hcasim_qp *qp);

/* responder.c */
void hcasim_responder_receive(struct hcasim_qp *qp, const struct hcasim_packet *pkt);
void hcasim_receive_datagram(struct hcasim_qp *qp, const struct hcasim_packet *pkt, u16 pkey_index);

#endif /* HCASIM_VERBS_H */
