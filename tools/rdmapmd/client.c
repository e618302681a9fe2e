// SPDX-License-Identifier: GPL-2.0
/*
 * The client side: ask other mappers on the kernel's behalf, retransmit, cache their answers, and
 * remember the hosts that have no mapper.
 */
#include "mapper.h"

/*
 * A request is sent at 0, 1/9, 3/9 and 6/9 of the timeout. A responsive mapper gets further
 * timeouts, with one retransmission in each.
 */
#define MAX_TRANSMISSIONS		4
#define TIMEOUT_PARTS	9

/* The key is the handle. @reply is for the kernel, and lacks only the mapper's answer. */
struct query {
	struct table_entry entry;
	struct message reply;
	struct datagram request;
	struct path path;
	int64_t began;
	int64_t due;
	unsigned int transmissions;
};

/* A cached answer. The key is the service's address. */
struct cached {
	struct table_entry entry;
	struct endpoint mapped;
};

/*
 * A mapper that did not answer. The key has both its IP address and ours, since it may still
 * answer our other addresses. @handle is that of the last request to it.
 */
struct silence {
	struct table_entry entry;
	int64_t next_probe;
	uint64_t handle;
};

/* A mapper that answered at the time @when. The key is that of struct silence. */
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

/*
 * A connection falls back to the address that it asked for. It must not get an error, which would
 * make the kernel drop its local mapping too. Only a query for a stream service gets @error.
 */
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
 * Returns true if the mapper is known not to answer. As long as connections keep going there,
 * none waits for it again. Instead it is probed in the background with a request for port 0,
 * which any mapper denies, and each probe extends the entry.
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

/* Match by the echoed addresses, since the answer may come from another of the peer's addresses. */
static void handle_probe_answer(struct mapper *mapper, const struct datagram *deny)
{
	struct silence *silence = find_silence(mapper,
					       (struct path) { deny->client, deny->service });

	if (silence && silence->handle == deny->handle)
		table_remove(&mapper->silent, silence);
}

/*
 * Choose the central mapper with the longest prefix that is not silent, or else the destination's
 * own mapper. Returns false if that one is silent too.
 */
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
	/*
	 * Count from now, so that time in which this daemon did not run is not held against the
	 * peer.
	 */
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

/* Match by handle and client, not by sender: a multihomed iwpmd may answer from another address. */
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

	/*
	 * The kernel's outcomes carry no scope, so they could never invalidate a link-local
	 * entry.
	 */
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
		/*
		 * A central mapper's answer may be as old as a lease, and the port may belong to
		 * a plain TCP server by now. So ask the target's own mapper to verify it.
		 */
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
	/*
	 * A service that cannot be verified counts as denied, not as unanswered: a mapper has
	 * already said that the service is not at the port which was asked for.
	 */
	reply_unmapped(query->reply, query->request.kind == SERVICE_VERIFY ? IWPM_ERROR_DENIED :
									     IWPM_ERROR_NO_ANSWER);
	table_remove(&mapper->queries, query);
}

/* Mark the mapper as silent, unless it has answered another query since this one began. */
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
 * A request drew an ICMP "port unreachable". A destination's own daemon may only be restarting,
 * and asking it again costs just one round trip, so it is silent only briefly. A central mapper
 * is silent for the usual time, since another mapper can be asked instead.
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

	/* Fail all queries to that host: because of ICMP's rate limit, the others get no error. */
	for (query = table_next(&mapper->queries, NULL); query; query = next) {
		next = table_next(&mapper->queries, query);
		if (endpoint_same_ip(query->path.remote, path.remote) &&
		    endpoint_same_ip(query->path.local, path.local))
			fail_query(mapper, query);
	}
}

/* Drop the cached answer, unless the connect that failed had used an older mapping. */
void client_handle_failed_connect(struct mapper *mapper, const struct outcome *outcome)
{
	struct cached *cached = table_find(&mapper->cache, cache_key(outcome->asked), mapper->now);

	if (cached && endpoint_equal(cached->mapped, outcome->mapped))
		table_remove(&mapper->cache, cached);
}

/* A mapper that has answered recently is more likely busy than gone, so it gets more time. */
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
