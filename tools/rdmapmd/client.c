// SPDX-License-Identifier: GPL-2.0
/* The connecting side: asking other mappers on the kernel's behalf, and remembering. */
#include "mapper.h"

/* Sent at 0, 1/9, 3/9 and 6/9 of the timeout, and then once in each further one. */
#define MAX_TRANSMISSIONS		4
#define TIMEOUT_PARTS	9

/* By handle. @reply is the kernel's, complete but for the answer. */
struct query {
	struct table_entry entry;
	struct message reply;
	struct datagram request;
	struct path path;
	int64_t began;
	int64_t due;
	unsigned int transmissions;
};

/* By the service's address. */
struct cached {
	struct table_entry entry;
	struct endpoint mapped;
};

/*
 * By the mapper's IP address and ours: a source that gets no answers says nothing
 * of the others. @handle is that of the last request.
 */
struct silence {
	struct table_entry entry;
	int64_t next_probe;
	uint64_t handle;
};

/* By the same key. */
struct responsive {
	struct table_entry entry;
	int64_t when;
};

void client_init(struct mapper *mapper)
{
	table_init(&mapper->queries, sizeof(struct query), MAX_QUERIES, false);
	table_init(&mapper->cache, sizeof(struct cached), MAX_CACHED, true);
	table_init(&mapper->silent, sizeof(struct silence), MAX_SILENT, true);
	table_init(&mapper->responsive, sizeof(struct responsive), MAX_RESPONSIVE, true);
}

static struct key cache_key(struct endpoint address)
{
	return (struct key) { .first = address };
}

static struct endpoint mapper_at(struct endpoint host)
{
	return endpoint_with_port(host, MAPPER_PORT);
}

static bool is_stream(const struct message *query)
{
	return query->role == IWPM_ROLE_STREAM;
}

/* An id goes on to the address that it asked for; an error would cost it its local mapping. */
static void reply_unmapped(struct message reply, uint16_t error)
{
	reply.error = is_stream(&reply) ? error : 0;
	host_send_to_kernel(&reply);
}

static void reply_mapped(struct message reply, struct endpoint mapped)
{
	reply.mapped_remote = mapped;
	host_send_to_kernel(&reply);
}

static struct key peer_key(struct path path)
{
	return (struct key) {
		.first = mapper_at(path.remote),
		.second = endpoint_with_port(path.local, 0),
	};
}

static struct silence *find_silence(struct mapper *mapper, struct path path)
{
	return table_find(&mapper->silent, peer_key(path), mapper->now);
}

static void mark_silent(struct mapper *mapper, struct path path, uint64_t handle, int64_t ms)
{
	struct silence *silence = table_add(&mapper->silent, peer_key(path), mapper->now + ms);

	if (!silence)
		return;
	silence->next_probe = mapper->now + PROBE_MS;
	silence->handle = handle;
}

static struct responsive *find_responsive(struct mapper *mapper, struct path path)
{
	return table_find(&mapper->responsive, peer_key(path), mapper->now);
}

static void mark_responsive(struct mapper *mapper, struct path path)
{
	struct responsive *responsive =
		table_add(&mapper->responsive, peer_key(path), mapper->now + RESPONSIVE_MS);

	if (responsive)
		responsive->when = mapper->now;
}

void client_clear_silence(struct mapper *mapper, struct path path)
{
	table_remove(&mapper->silent, find_silence(mapper, path));
}

/*
 * A peer that stays in use is never waited for again. It is asked for port 0 now
 * and then, with nobody waiting, and any mapper denies that.
 */
static bool is_silent(struct mapper *mapper, struct path path)
{
	const struct silence *silence = find_silence(mapper, path);

	if (!silence)
		return false;
	if (mapper->now >= silence->next_probe) {
		struct datagram probe = {
			.type = PM_REQUEST,
			.handle = host_random(),
			.service = endpoint_with_port(path.remote, 0),
			.client = path.local,
		};

		mapper_send(path, &probe);
		mark_silent(mapper, path, probe.handle, mapper->config->silence_ms);
	}
	return true;
}

/* By what it echoes, since it may come from another address of the peer's. */
static void handle_probe_answer(struct mapper *mapper, const struct datagram *deny)
{
	struct silence *silence = find_silence(mapper,
					       (struct path) { deny->client, deny->service });

	if (silence && silence->handle == deny->handle)
		table_remove(&mapper->silent, silence);
}

/* Of the central mappers that answer, that with the longest prefix; else the host itself. */
static bool choose_mapper(struct mapper *mapper, struct endpoint service, struct path *path)
{
	const struct config *config = mapper->config;
	const struct ask_rule *best = NULL;

	for (unsigned int i = 0; i < config->ask_count; i++) {
		const struct ask_rule *rule = &config->asks[i];

		path->remote = mapper_at(rule->mapper);
		if (prefix_covers(rule->destinations, service) &&
		    (!best || rule->destinations.len > best->destinations.len) &&
		    !is_silent(mapper, *path))
			best = rule;
	}
	path->remote = mapper_at(best ? best->mapper : service);
	return best || !is_silent(mapper, *path);
}

static void send_request(struct mapper *mapper, struct query *query)
{
	static const unsigned int parts[MAX_TRANSMISSIONS] = { 1, 2, 3, 3 };
	unsigned int part = query->transmissions < MAX_TRANSMISSIONS ? parts[query->transmissions] :
								       TIMEOUT_PARTS;

	mapper_send(query->path, &query->request);
	query->transmissions++;
	/* From now: time in which this daemon did not run is not the peer's silence. */
	query->due = mapper->now + mapper->config->timeout_ms * part / TIMEOUT_PARTS;
	if (query->due < mapper->next_query)
		mapper->next_query = query->due;
}

static void start_query(struct mapper *mapper, struct message reply, struct path path,
			struct endpoint service, enum service_kind kind)
{
	struct key key = { .number = host_random() };
	struct query *query = table_add(&mapper->queries, key, NEVER);

	if (!query) {
		if (mapper_log_ratelimit(mapper))
			host_log("too many queries; %s goes unmapped",
				 endpoint_text(service).text);
		reply_unmapped(reply, IWPM_ERROR_CANNOT_MAP);
		return;
	}
	query->reply = reply;
	query->path = path;
	query->began = mapper->now;
	query->request = (struct datagram) {
		.type = PM_REQUEST,
		.kind = kind,
		.handle = key.number,
		.service = service,
		.client = reply.local,
	};
	if (kind == SERVICE_ANY)
		query->request.mapped = reply.mapped_local;
	mapper->counters.asked++;
	send_request(mapper, query);
}

void client_query(struct mapper *mapper, const struct message *request)
{
	struct path path = { .local = request->local };
	const struct cached *cached = NULL;
	struct message reply = *request;

	reply.mapped_local = request->local;
	reply.mapped_remote = request->remote;
	if (!is_stream(request)) {
		local_map(mapper, request, IWPM_ROLE_CONNECTION, &reply.mapped_local);
		cached = table_find(&mapper->cache, cache_key(request->remote), mapper->now);
	}

	if (cached) {
		mapper->counters.cache_hits++;
		reply_mapped(reply, cached->mapped);
	} else if (choose_mapper(mapper, request->remote, &path)) {
		start_query(mapper, reply, path, request->remote,
			    is_stream(request) ? SERVICE_STREAM : SERVICE_ANY);
	} else {
		reply_unmapped(reply, IWPM_ERROR_NO_ANSWER);
	}
}

/* Not by its sender: an iwpmd with several addresses may answer from another. */
static struct query *find_query(struct mapper *mapper, const struct datagram *datagram)
{
	struct query *query = table_find(&mapper->queries,
					 (struct key) { .number = datagram->handle }, mapper->now);

	if (query && endpoint_equal(endpoint_with_scope(query->request.client, 0),
				    endpoint_with_scope(datagram->client, 0)))
		return query;
	return NULL;
}

static void cache_mapping(struct mapper *mapper, struct endpoint service, struct endpoint mapped,
			  uint8_t pm_time)
{
	int64_t ms = pm_time_to_ms(pm_time);
	struct cached *cached;

	/* An outcome names no scope, so it could not drop a link-local entry. */
	if (!ms || !mapper->has_outcomes || service.scope || mapped.scope)
		return;
	cached = table_add(&mapper->cache, cache_key(service),
			   ms == NEVER ? NEVER : mapper->now + ms);
	if (cached)
		cached->mapped = mapped;
}

static bool is_usable(const struct query *query, struct endpoint mapped)
{
	if (query->request.kind == SERVICE_VERIFY)
		return endpoint_equal(mapped, query->request.service);
	return mapped.port && (endpoint_same_ip(mapped, query->request.service) ||
			       endpoint_is_remote_unicast(mapped));
}

static void handle_accept(struct mapper *mapper, const struct query *query,
			  const struct datagram *accept)
{
	struct endpoint mapped = endpoint_or_ip(accept->service, query->request.service);
	struct path path = { query->path.local, mapper_at(mapped) };

	if (!is_usable(query, mapped)) {
		if (mapper_log_ratelimit(mapper))
			host_log("ignored a mapping of %s to %s",
				 endpoint_text(query->request.service).text,
				 endpoint_text(mapped).text);
		reply_unmapped(query->reply, IWPM_ERROR_DENIED);
	} else if (!is_stream(&query->reply)) {
		cache_mapping(mapper, query->request.service, mapped, accept->pm_time);
		reply_mapped(query->reply, mapped);
	} else if (endpoint_equal(path.remote, query->path.remote)) {
		reply_mapped(query->reply, mapped);
	} else {
		/* What one host says of another may be a lease old, and the port a TCP server's. */
		start_query(mapper, query->reply, path, mapped, SERVICE_VERIFY);
	}
}

void client_handle_answer(struct mapper *mapper, struct path path, const struct datagram *answer)
{
	struct query *found = find_query(mapper, answer), query;
	struct datagram ack = *answer;

	if (answer->type == PM_DENY && !answer->service.port)
		handle_probe_answer(mapper, answer);
	if (!found)
		return;
	query = *found;
	table_remove(&mapper->queries, found);
	mark_responsive(mapper, query.path);
	if (answer->type == PM_DENY) {
		reply_unmapped(query.reply, IWPM_ERROR_DENIED);
		return;
	}
	ack.type = PM_ACK;
	mapper_send(path, &ack);
	handle_accept(mapper, &query, answer);
}

static void fail_query(struct mapper *mapper, struct query *query)
{
	mapper->counters.unanswered++;
	/* Without its proof, a service is as good as denied: the port asked for is not its own. */
	reply_unmapped(query->reply, query->request.kind == SERVICE_VERIFY ? IWPM_ERROR_DENIED :
									     IWPM_ERROR_NO_ANSWER);
	table_remove(&mapper->queries, query);
}

/* A mapper that has answered another query since is not silent. */
static void query_timed_out(struct mapper *mapper, struct query *query)
{
	struct responsive *responsive = find_responsive(mapper, query->path);

	if (!responsive || responsive->when <= query->began) {
		table_remove(&mapper->responsive, responsive);
		mark_silent(mapper, query->path, query->request.handle, mapper->config->silence_ms);
	}
	fail_query(mapper, query);
}

/*
 * The host's daemon may only be restarting, and to ask again costs a round trip. A central
 * mapper's refusal is remembered as any silence is, since another can be asked instead.
 */
void client_handle_icmp_error(struct mapper *mapper, const struct datagram *request)
{
	struct query *query = find_query(mapper, request), *next;
	int64_t ms = mapper->config->silence_ms;
	struct path path;

	if (!query)
		return;
	path = query->path;
	if (endpoint_same_ip(path.remote, query->request.service) && ms > REFUSAL_MS)
		ms = REFUSAL_MS;
	table_remove(&mapper->responsive, find_responsive(mapper, path));
	mark_silent(mapper, path, request->handle, ms);

	/* ICMP's rate limit leaves the others without a refusal of their own. */
	for (query = table_next(&mapper->queries, NULL); query; query = next) {
		next = table_next(&mapper->queries, query);
		if (endpoint_same_ip(query->path.remote, path.remote) &&
		    endpoint_same_ip(query->path.local, path.local))
			fail_query(mapper, query);
	}
}

/* A failure under an older mapping says nothing of the present one. */
void client_handle_failed_connect(struct mapper *mapper, const struct outcome *outcome)
{
	struct cached *cached = table_find(&mapper->cache, cache_key(outcome->asked), mapper->now);

	if (cached && endpoint_equal(cached->mapped, outcome->mapped))
		table_remove(&mapper->cache, cached);
}

/* A mapper that has answered lately is more likely busy than gone. */
static bool may_retransmit(struct mapper *mapper, const struct query *query)
{
	return query->transmissions <
	       MAX_TRANSMISSIONS +
		       (find_responsive(mapper, query->path) ? RESPONSIVE_TIMEOUTS - 1 : 0);
}

void client_tick(struct mapper *mapper)
{
	struct query *query, *next;

	mapper->next_query = NEVER;
	for (query = table_next(&mapper->queries, NULL); query; query = next) {
		next = table_next(&mapper->queries, query);
		if (query->due <= mapper->now && !may_retransmit(mapper, query))
			query_timed_out(mapper, query);
		else if (query->due <= mapper->now)
			send_request(mapper, query);
		else if (query->due < mapper->next_query)
			mapper->next_query = query->due;
	}
}
