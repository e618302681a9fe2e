/* SPDX-License-Identifier: GPL-2.0 */
/* Keepalive probes and their answers. These structs have one owner at a time and need no lock. */
#ifndef IB_CM_PROBE_H
#define IB_CM_PROBE_H

#include "codec.h"

/* It is in the range that an operating system assigns, where no consumer may listen. */
#define IBCM_PROBE_SERVICE_ID	0x02ff726300000001ULL
#define IBCM_PROBE_CONNECTIONS	24

/**
 * struct ibcm_probe - asks whether the receiver is there, and still has some connections
 * @tid: the transaction id, which the answer echoes
 * @request_id: the SIDR request id, which the answer echoes too
 * @pkey: the partition of the connections
 * @count: how many of @connections are valid
 * @connections: the communication ids of each connection, at both of its ends
 */
struct ibcm_probe {
	u64 tid;
	u32 request_id;
	u16 pkey;
	u8 count;
	struct {
		u32 sender_id;
		u32 receiver_id;
	} connections[IBCM_PROBE_CONNECTIONS];
};

/**
 * struct ibcm_probe_answer - what the answer to a probe says
 * @is_ours: it comes from this implementation. Otherwise the other fields are zero.
 * @knows_prober: the sender has, or recently had, some connection with the prober
 * @unknown: bit N is set if the sender does not have the probe's connection N
 * @generation: changes whenever the sender drops one of the prober's connections without
 *	knowing that the prober has noticed; 0 if it has vouched for no connection
 */
struct ibcm_probe_answer {
	bool is_ours;
	bool knows_prober;
	u32 unknown;
	u32 generation;
};

static inline bool ibcm_msg_is_probe(const struct ibcm_msg *msg)
{
	return msg->kind == IBCM_SIDR_REQ && msg->sidr_req.service_id == IBCM_PROBE_SERVICE_ID;
}

void ibcm_probe_encode(const struct ibcm_probe *probe, struct ibcm_mad *mad);
void ibcm_probe_encode_answer(const struct ibcm_probe *probe,
			      const struct ibcm_probe_answer *answer, struct ibcm_mad *mad);

/* These take what ibcm_decode() has made of a SIDR REQ and of a SIDR REP. */
void ibcm_probe_decode(const struct ibcm_msg *msg, struct ibcm_probe *probe);
struct ibcm_probe_answer ibcm_probe_decode_answer(const struct ibcm_msg *msg);

#endif /* IB_CM_PROBE_H */
