/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The UDP datagrams between port mappers. Documentation/internals/portmap-protocol.rst has
 * their layouts.
 */
#ifndef RDMAPMD_DATAGRAM_H
#define RDMAPMD_DATAGRAM_H

#include <stddef.h>

#include "address.h"

#define MAPPER_PORT		3935
#define DATAGRAM_MAX_SIZE	64
#define REGISTRATION_SIZE	52
#define PM_TIME_FOREVER		255
#define MAX_LEASE_MS		3600000
#define NEVER			INT64_MAX

/* The values of the first four types are those on the wire. */
enum datagram_type {
	PM_REQUEST,
	PM_ACCEPT,
	PM_ACK,
	PM_DENY,
	PM_REGISTER,
	PM_REFUSE,
};

enum service_kind {
	/* Any service, which is all that iwpmd can ask for. In a registration: an RDMA listener. */
	SERVICE_ANY,
	/* A stream service, such as an SDP listener. */
	SERVICE_STREAM,
	/*
	 * Only confirm that a stream service listens at exactly this address, without mapping it.
	 */
	SERVICE_VERIFY,
};

enum refusal {
	REFUSAL_NONE,
	REFUSAL_NOT_ALLOWED,
	REFUSAL_NOT_SENDER,
	REFUSAL_FULL,
};

/**
 * struct datagram - a parsed datagram; the fields that its type does not carry are zero
 * @type: the message type
 * @kind: in a request or a registration, the kind of service
 * @pm_time: for how long an accept may be cached; see pm_time_to_ms()
 * @handle: chosen by the client, and echoed in the answer
 * @service: the server's address: as asked for, or in an accept and its ack as mapped
 * @client: the client's address
 * @mapped: in a request, optionally the address that the connection will come from; in a
 *	registration, where the service listens
 * @lease_ms: for how long a registration holds; 0 withdraws it
 * @refusal: why a registration is refused
 */
struct datagram {
	enum datagram_type type;
	enum service_kind kind;
	uint8_t pm_time;
	uint64_t handle;
	struct endpoint service;
	struct endpoint client;
	struct endpoint mapped;
	uint32_t lease_ms;
	enum refusal refusal;
};

/* Returns NULL on success, or else what is wrong. Link-local addresses are given @scope. */
const char *datagram_parse(const uint8_t *bytes, size_t len, uint32_t scope, struct datagram *out);
size_t datagram_encode(const struct datagram *datagram, uint8_t bytes[DATAGRAM_MAX_SIZE]);

/* Returns NEVER for PM_TIME_FOREVER. */
int64_t pm_time_to_ms(uint8_t pm_time);

#endif /* RDMAPMD_DATAGRAM_H */
