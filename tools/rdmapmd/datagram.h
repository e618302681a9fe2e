/* SPDX-License-Identifier: GPL-2.0 */
/* What mappers say to each other. Documentation/admin/portmap.rst has the layouts. */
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

/* The first four have their numbers on the wire. */
enum datagram_type {
	PM_REQUEST,
	PM_ACCEPT,
	PM_ACK,
	PM_DENY,
	PM_REGISTER,
	PM_REFUSE,
};

enum service_kind {
	SERVICE_ANY,	/* all that other mappers can ask; in a registration, an RDMA listener */
	SERVICE_STREAM,
	SERVICE_VERIFY,	/* that a stream service listens at exactly this address */
};

enum refusal {
	REFUSAL_NONE,
	REFUSAL_NOT_ALLOWED,
	REFUSAL_NOT_SENDER,
	REFUSAL_FULL,
};

/**
 * struct datagram - any message, parsed. What its type does not carry is zero.
 * @type: see above
 * @wanted: in a request or a registration
 * @pm_time: how long an accept holds
 * @handle: the client's, echoed
 * @service: the server's address: as asked for, or in an accept and its ack as mapped
 * @client: the client's address
 * @mapped: in a request, where the connection will come from, if it says so; in a
 *	registration, where the service listens
 * @lease_ms: of a registration; 0 withdraws it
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

/* Returns NULL, or what is wrong. Link-local addresses get @scope. */
const char *datagram_parse(const uint8_t *bytes, size_t len, uint32_t scope, struct datagram *out);
size_t datagram_encode(const struct datagram *datagram, uint8_t bytes[DATAGRAM_MAX_SIZE]);

/* NEVER for "forever". */
int64_t pm_time_to_ms(uint8_t pm_time);

#endif /* RDMAPMD_DATAGRAM_H */
