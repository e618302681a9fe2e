// SPDX-License-Identifier: GPL-2.0
/*
 * The entry points of the daemon's logic: each input goes to local.c, client.c, server.c,
 * central.c or registrant.c. The timers are here too.
 */
#include <stdlib.h>
#include <string.h>

#include "mapper.h"

#define SWEEP_MS	1000
#define LOG_INTERVAL_MS	1000
/* With three renewals in each lease, a registration survives the loss of one. */
#define RENEWALS_PER_LEASE 3

void mapper_init(struct mapper *mapper, struct config *config)
{
	*mapper = (struct mapper) { .config = config };
	local_init(mapper);
	client_init(mapper);
	server_init(mapper);
	central_init(mapper);
}

void mapper_free(struct mapper *mapper)
{
	mapper_lost_kernel(mapper);
	table_clear(&mapper->cache);
	table_clear(&mapper->silent);
	table_clear(&mapper->responsive);
	table_clear(&mapper->exchanges);
	table_clear(&mapper->services);
	free(mapper->config);
}

/* Take a new configuration. Cached answers and silent peers may be wrong under it, so drop them. */
void mapper_configure(struct mapper *mapper, struct config *config)
{
	free(mapper->config);
	mapper->config = config;
	memset(mapper->map_cursors, 0, sizeof(mapper->map_cursors));
	table_clear(&mapper->cache);
	table_clear(&mapper->silent);
	central_sweep(mapper);
	mapper->next_renewal = mapper->now;
}

/* Returns true if a message may be logged now. Use it for all that the network can cause. */
bool mapper_log_ratelimit(struct mapper *mapper)
{
	if (mapper->now < mapper->next_log)
		return false;
	mapper->next_log = mapper->now + LOG_INTERVAL_MS;
	return true;
}

void mapper_send(struct path path, const struct datagram *datagram)
{
	uint8_t bytes[DATAGRAM_MAX_SIZE];

	host_send(path, bytes, datagram_encode(datagram, bytes));
}

void mapper_handle_datagram(struct mapper *mapper, struct path path, const uint8_t *bytes,
			    size_t len)
{
	struct datagram datagram;
	const char *error_text =
		datagram_parse(bytes, len, path.local.scope ?: path.remote.scope, &datagram);

	if (error_text) {
		mapper->counters.malformed++;
		if (mapper_log_ratelimit(mapper))
			host_log("dropped a datagram from %s: %s", endpoint_text(path.remote).text,
				 error_text);
		return;
	}
	client_clear_silence(mapper, path);

	switch (datagram.type) {
	case PM_REQUEST:
		server_request(mapper, path, &datagram);
		break;
	case PM_ACK:
		server_ack(mapper, &datagram);
		break;
	case PM_ACCEPT:
	case PM_DENY:
		client_handle_answer(mapper, path, &datagram);
		break;
	case PM_REGISTER:
		central_register(mapper, path, &datagram);
		break;
	case PM_REFUSE:
		registrant_refused(mapper, path, &datagram);
		break;
	}
}

/* @bytes is a datagram that we sent, as an ICMP "port unreachable" quotes it. */
void mapper_handle_icmp_error(struct mapper *mapper, const uint8_t *bytes, size_t len)
{
	struct datagram datagram;

	if (!datagram_parse(bytes, len, 0, &datagram) && datagram.type == PM_REQUEST)
		client_handle_icmp_error(mapper, &datagram);
}

void mapper_handle_message(struct mapper *mapper, const struct message *message)
{
	struct message reply = *message;

	switch (message->op) {
	case RDMA_NL_IWPM_REG_PID:
	case RDMA_NL_IWPM_MAPINFO_NUM:
		host_send_to_kernel(&reply);
		break;
	case RDMA_NL_IWPM_ADD_MAPPING:
		if (!local_map(mapper, message, IWPM_ROLE_LISTENER, &reply.mapped_local))
			reply.error = IWPM_ERROR_CANNOT_MAP;
		host_send_to_kernel(&reply);
		break;
	case RDMA_NL_IWPM_QUERY_MAPPING:
		client_query(mapper, message);
		break;
	case RDMA_NL_IWPM_REMOVE_MAPPING:
		local_remove(mapper, message);
		break;
	case RDMA_NL_IWPM_MAPINFO:
		local_restore(mapper, message);
		break;
	}
}

void mapper_handle_outcome(struct mapper *mapper, const struct outcome *outcome)
{
	if (outcome->error) {
		mapper->counters.failed++;
		client_handle_failed_connect(mapper, outcome);
	} else {
		mapper->counters.connected++;
	}
}

void mapper_lost_outcomes(struct mapper *mapper)
{
	table_clear(&mapper->cache);
}

/*
 * The netlink socket was reset. The kernel has dropped its queries, and will replay its mappings.
 */
void mapper_lost_kernel(struct mapper *mapper)
{
	table_clear(&mapper->queries);
	local_clear(mapper);
}

static int64_t earlier(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

/*
 * Run the timers that are due, and return the time of the next. Any input can make that time
 * earlier, so call this again after each.
 */
int64_t mapper_tick(struct mapper *mapper)
{
	if (mapper->now >= mapper->next_query)
		client_tick(mapper);
	if (mapper->now >= mapper->next_renewal) {
		local_renew(mapper);
		mapper->next_renewal = mapper->now + mapper->config->lease_ms / RENEWALS_PER_LEASE;
	}
	if (mapper->now >= mapper->next_sweep) {
		table_expire(&mapper->cache, mapper->now);
		table_expire(&mapper->silent, mapper->now);
		table_expire(&mapper->responsive, mapper->now);
		table_expire(&mapper->exchanges, mapper->now);
		central_sweep(mapper);
		mapper->next_sweep = mapper->now + SWEEP_MS;
	}
	return earlier(mapper->next_query, earlier(mapper->next_renewal, mapper->next_sweep));
}

void mapper_log_state(struct mapper *mapper)
{
	local_log(mapper);
	central_log(mapper);
	host_log("client: asked %lu cache-hits %lu unanswered %lu connected %lu failed %lu",
		 mapper->counters.asked, mapper->counters.cache_hits, mapper->counters.unanswered,
		 mapper->counters.connected, mapper->counters.failed);
	host_log("server: accepted %lu denied %lu refused %lu malformed %lu",
		 mapper->counters.accepted, mapper->counters.denied, mapper->counters.refused,
		 mapper->counters.malformed);
	host_log("tables: ports %u streams %u queries %u cached %u silent %u exchanges %u",
		 mapper->ports.count, mapper->streams.count, mapper->queries.count,
		 mapper->cache.count, mapper->silent.count, mapper->exchanges.count);
}
