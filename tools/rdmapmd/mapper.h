/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The daemon's logic. It makes no system call and reads no clock: inputs come
 * through the mapper_*() calls, and outputs leave through the host_*() calls.
 * There is one thread, and so no lock.
 */
#ifndef RDMAPMD_MAPPER_H
#define RDMAPMD_MAPPER_H

#include "compiler.h"
#include "config.h"
#include "datagram.h"
#include "message.h"
#include "table.h"

#define MAX_QUERIES		4096
#define MAX_CACHED		4096
#define MAX_SILENT		4096
#define MAX_RESPONSIVE		4096
#define MAX_EXCHANGES		4096
#define MAX_SERVICES		4096

/* How long an answer is kept for a request that is repeated. */
#define EXCHANGE_MS		10000
/* How often a silent peer that is still in use is asked whether it has a mapper now. */
#define PROBE_MS		5000
/* A host that refuses by ICMP is asked again as soon as its rate limit allows another. */
#define REFUSAL_MS		1000
/* A mapper that has answered within this time gets so many timeouts for a query. */
#define RESPONSIVE_MS		60000
#define RESPONSIVE_TIMEOUTS		4

/* Where a service may be found. */
struct targets {
	struct endpoint list[MAX_TARGETS];
	unsigned int count;
	unsigned int *cursor;
};

/**
 * struct mapper - all state
 * @now: in milliseconds; set it before each call
 * @config: owned
 * @hears_outcomes: the kernel reports failed connects; else nothing is cached
 * @ports: local.c: this host's listeners and connections
 * @streams: local.c: its stream services
 * @kept: local.c: the interfaces on which its wildcard listeners keep their ports
 * @queries: client.c: our requests that await an answer
 * @cache: client.c
 * @silent: client.c: mappers that did not answer
 * @heard: client.c: those that did
 * @exchanges: server.c: our accepts that await an ack
 * @services: central.c: what servers have registered
 * @services_changed: since they were last saved
 * @map_turns: by rule
 * @next_query: when one is next to be repeated or given up
 * @next_renewal: of our registrations
 * @next_sweep: of expired entries
 * @next_complaint: what the network causes is logged at most once a second
 * @counters: since the start
 */
struct mapper {
	int64_t now;
	struct config *config;
	bool has_outcomes;
	struct table ports, streams, unmapped, queries, cache, silent, responsive, exchanges,
		services;
	bool services_changed;
	unsigned int map_cursors[MAX_RULES];
	int64_t next_query, next_renewal, next_sweep, next_log;
	struct {
		unsigned long asked, cache_hits, unanswered, connected, failed;
		unsigned long accepted, denied, refused, malformed;
	} counters;
};

/* The two ends of a datagram. A wildcard @here leaves the choice to the routes. */
struct path {
	struct endpoint local;
	struct endpoint remote;
};

/* mapper.c */
void mapper_init(struct mapper *mapper, struct config *config);
void mapper_free(struct mapper *mapper);
void mapper_configure(struct mapper *mapper, struct config *config);
void mapper_handle_datagram(struct mapper *mapper, struct path path, const uint8_t *bytes,
			    size_t len);
void mapper_handle_icmp_error(struct mapper *mapper, const uint8_t *bytes, size_t len);
void mapper_handle_message(struct mapper *mapper, const struct message *message);
void mapper_handle_outcome(struct mapper *mapper, const struct outcome *outcome);
void mapper_lost_outcomes(struct mapper *mapper);
void mapper_lost_kernel(struct mapper *mapper);
int64_t mapper_tick(struct mapper *mapper);
void mapper_log_state(struct mapper *mapper);
bool mapper_log_ratelimit(struct mapper *mapper);
void mapper_send(struct path path, const struct datagram *datagram);

/* local.c */
void local_init(struct mapper *mapper);
void local_clear(struct mapper *mapper);
bool local_map(struct mapper *mapper, const struct message *request, enum iwpm_role role,
	       struct endpoint *mapped);
void local_restore(struct mapper *mapper, const struct message *replay);
void local_remove(struct mapper *mapper, const struct message *request);
bool local_listener(struct mapper *mapper, struct endpoint address, struct endpoint *mapped);
uint16_t local_port_at(struct mapper *mapper, struct endpoint listener, struct endpoint mapped,
		       struct endpoint address);
bool local_streams(struct mapper *mapper, struct endpoint service, struct targets *out);
bool local_stream_is_at(struct mapper *mapper, struct endpoint real);
void local_renew(struct mapper *mapper);
void local_log(struct mapper *mapper);

/* client.c */
void client_init(struct mapper *mapper);
void client_query(struct mapper *mapper, const struct message *request);
void client_handle_answer(struct mapper *mapper, struct path path, const struct datagram *answer);
void client_handle_icmp_error(struct mapper *mapper, const struct datagram *request);
void client_clear_silence(struct mapper *mapper, struct path path);
void client_handle_failed_connect(struct mapper *mapper, const struct outcome *outcome);
void client_tick(struct mapper *mapper);

/* server.c */
void server_init(struct mapper *mapper);
void server_request(struct mapper *mapper, struct path path, const struct datagram *request);
void server_ack(struct mapper *mapper, const struct datagram *ack);

/* central.c */
void central_init(struct mapper *mapper);
void central_register(struct mapper *mapper, struct path path, const struct datagram *request);
bool central_targets(struct mapper *mapper, struct endpoint service, enum service_kind kind,
		     struct targets *out);
void central_sweep(struct mapper *mapper);
void central_save(struct mapper *mapper, FILE *out);
bool central_restore(struct mapper *mapper, FILE *in);
void central_log(struct mapper *mapper);

/* registrant.c */
void registrant_update(struct mapper *mapper, enum service_kind kind, struct endpoint local,
		       struct endpoint mapped, bool listens);
void registrant_refused(struct mapper *mapper, struct path path, const struct datagram *refusal);
const char *refusal_text(enum refusal refusal);

/* What the daemon, or a test, provides. */
void host_send(struct path path, const uint8_t *bytes, size_t len);
void host_send_to_kernel(const struct message *message);
/* Keeps the host's TCP off *@port, or off a free one if that is 0. A handle, or -errno. */
int host_reserve_port(int family, uint16_t *port);
void host_release_port(int handle);
bool host_has_address(struct endpoint address);
/* The index of the interface that has it, or 0. */
uint32_t host_interface_of(struct endpoint address);
uint64_t host_random(void);
__printf(1, 2) void host_log(const char *format, ...);

#endif /* RDMAPMD_MAPPER_H */
