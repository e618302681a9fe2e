// SPDX-License-Identifier: GPL-2.0
/*
 * The wire format of keepalive probes; see Documentation/internals/keepalive.rst.
 *
 * A probe is a standard SIDR request for a service that nobody offers. Any CM refuses that
 * without touching a connection, and the refusal shows that it is alive. Between two of ours,
 * the private data of both messages also tells which connections still exist.
 */
#include <linux/string.h>
#include <rdma/ib_cm.h>

#include "probe.h"

#define PROBE_MAGIC	0x72636b70
/* It differs, in case some CM echoes a request's private data. */
#define ANSWER_MAGIC	0x72636b61
#define KNOWS_PROBER	BIT(0)

struct ibcm_wire_probe {
	__be32 magic;
	__be32 count;
	__be32 comm_ids[IBCM_PROBE_CONNECTIONS][2];
};

struct ibcm_wire_answer {
	__be32 magic;
	__be32 flags;
	__be32 unknown;
	__be32 generation;
};

static_assert(sizeof(struct ibcm_wire_probe) <= IB_CM_SIDR_REQ_PRIVATE_DATA_SIZE);

void ibcm_probe_encode(const struct ibcm_probe *probe, struct ibcm_mad *mad)
{
	struct ibcm_wire_probe wire = { cpu_to_be32(PROBE_MAGIC), cpu_to_be32(probe->count) };
	struct ibcm_msg msg = {
		.kind = IBCM_SIDR_REQ,
		.tid = probe->tid,
		.local_id = probe->request_id,
		.sidr_req = { .service_id = IBCM_PROBE_SERVICE_ID, .pkey = probe->pkey },
		.data = &wire,
		.data_len = sizeof(wire),
	};
	int i;

	for (i = 0; i < probe->count; i++) {
		wire.comm_ids[i][0] = cpu_to_be32(probe->connections[i].sender_id);
		wire.comm_ids[i][1] = cpu_to_be32(probe->connections[i].receiver_id);
	}
	ibcm_encode(&msg, mad);
}

/* Private data of any other form asks about no connection. */
void ibcm_probe_decode(const struct ibcm_msg *msg, struct ibcm_probe *probe)
{
	struct ibcm_wire_probe wire;
	int i;

	memcpy(&wire, msg->data, sizeof(wire));
	memset(probe, 0, sizeof(*probe));
	probe->tid = msg->tid;
	probe->request_id = msg->local_id;
	probe->pkey = msg->sidr_req.pkey;
	if (be32_to_cpu(wire.magic) != PROBE_MAGIC ||
	    be32_to_cpu(wire.count) > IBCM_PROBE_CONNECTIONS)
		return;
	probe->count = be32_to_cpu(wire.count);
	for (i = 0; i < probe->count; i++) {
		probe->connections[i].sender_id = be32_to_cpu(wire.comm_ids[i][0]);
		probe->connections[i].receiver_id = be32_to_cpu(wire.comm_ids[i][1]);
	}
}

void ibcm_probe_encode_answer(const struct ibcm_probe *probe,
			      const struct ibcm_probe_answer *answer, struct ibcm_mad *mad)
{
	struct ibcm_wire_answer wire = {
		.magic = cpu_to_be32(ANSWER_MAGIC),
		.flags = cpu_to_be32(answer->knows_prober ? KNOWS_PROBER : 0),
		.unknown = cpu_to_be32(answer->unknown),
		.generation = cpu_to_be32(answer->generation),
	};
	struct ibcm_msg msg = {
		.kind = IBCM_SIDR_REP,
		.tid = probe->tid,
		.remote_id = probe->request_id,
		.sidr_rep = { .service_id = IBCM_PROBE_SERVICE_ID, .status = IB_SIDR_UNSUPPORTED },
		.data = &wire,
		.data_len = sizeof(wire),
	};

	ibcm_encode(&msg, mad);
}

struct ibcm_probe_answer ibcm_probe_decode_answer(const struct ibcm_msg *msg)
{
	struct ibcm_wire_answer wire;

	memcpy(&wire, msg->data, sizeof(wire));
	if (be32_to_cpu(wire.magic) != ANSWER_MAGIC)
		return (struct ibcm_probe_answer) {};
	return (struct ibcm_probe_answer) {
		.is_ours = true,
		.knows_prober = be32_to_cpu(wire.flags) & KNOWS_PROBER,
		.unknown = be32_to_cpu(wire.unknown),
		.generation = be32_to_cpu(wire.generation),
	};
}
