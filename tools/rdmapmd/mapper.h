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

/* How long the server remembers its answer, to give a duplicate request the same one. */
#define EXCHANGE_MS		10000
/* How often a peer that did not answer, and is still connected to, is probed for a mapper. */
#define PROBE_MS		5000
/* After an ICMP "port unreachable", ask again as soon as the host's rate limit allows another. */
#define REFUSAL_MS		1000
/* A mapper that has answered within RESPONSIVE_MS gets RESPONSIVE_TIMEOUTS times the timeout. */
#define RESPONSIVE_MS		60000
#define RESPONSIVE_TIMEOUTS	4

/* The addresses at which a service listens. @cursor, unless NULL, is the round-robin position. */
struct targets {
	struct endpoint list[MAX_TARGETS];
	unsigned int count;
	unsigned int *cursor;
};

/**
 * struct mapper - all state of the daemon
 * @now: the time in milliseconds; the caller sets it before each mapper_*() call
 * @config: the settings, which the mapper frees
 * @has_outcomes: the kernel reports failed connects; without that, no answer is cached
 * @ports: this host's listeners and connections (local.c)
 * @streams: this host's stream services (local.c)
 * @unmapped: the interfaces on which wildcard listeners keep their own port (local.c)
 * @queries: our requests that await an answer (client.c)
 * @cache: answers that may be used again (client.c)
 * @silent: mappers that did not answer (client.c)
 * @responsive: mappers that have answered recently (client.c)
 * @exchanges: our accepts that await an ack (server.c)
 * @services: what servers have registered with us as a central mapper (central.c)
 * @services_changed: @services has changed since it was last saved
 * @map_cursors: the round-robin position of each "map" rule
 * @next_query: when the next query is to be retransmitted or to time out
 * @next_renewal: when our registrations are next renewed
 * @next_sweep: when expired entries are next removed
 * @next_log: when mapper_log_ratelimit() next allows a message
 * @counters: totals since the daemon started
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

/* The addresses of a datagram. If @local is a wildcard, the routing table picks the source. */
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

/* The host interface, which the daemon implements with system calls and the tests with a fake. */
void host_send(struct path path, const uint8_t *bytes, size_t len);
void host_send_to_kernel(const struct message *message);
/*
 * Keep the host's TCP stack from using *@port, or a free port if that is 0, which is then stored
 * in *@port. Returns a handle for host_release_port(), or a negative errno.
 */
int host_reserve_port(int family, uint16_t *port);
void host_release_port(int handle);
bool host_has_address(struct endpoint address);
/* Returns the index of the interface that has @address, or 0. */
uint32_t host_interface_of(struct endpoint address);
uint64_t host_random(void);
__printf(1, 2) void host_log(const char *format, ...);

#endif /* RDMAPMD_MAPPER_H */
