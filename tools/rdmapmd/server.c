// SPDX-License-Identifier: GPL-2.0
/* The server side: answer requests, for this host's own services and as a central mapper. */
#include "mapper.h"

/*
 * The answer to a request, by client and handle. A duplicate request gets the same target, and
 * does not advance the round robin.
 */
struct exchange {
	struct table_entry entry;
	struct endpoint target;
};

/**
 * struct search - a request, and what has been found for it
 * @mapper: the daemon's state
 * @service: the address that is asked for
 * @is_local: the request was sent to that same IP address, so this host's wildcards apply
 * @targets: the candidates; a wildcard stands for the address of @service
 * @pm_time: for how long the client may cache the answer
 */
struct search {
	struct mapper *mapper;
	struct endpoint service;
	bool is_local;
	struct targets targets;
	uint8_t pm_time;
};

void server_init(struct mapper *mapper)
{
	table_init(&mapper->exchanges, sizeof(struct exchange), MAX_EXCHANGES, true);
}

static bool found_one(struct search *search, struct endpoint target)
{
	search->targets = (struct targets) { .list = { target }, .count = 1 };
	return true;
}

/*
 * Find this host's listener for @address. Looking up the host's addresses is slow, so that is
 * skipped for a wildcard whose port is not mapped.
 */
static bool find_listener_at(struct mapper *mapper, struct endpoint address,
			     struct endpoint *mapped)
{
	struct endpoint wildcard = endpoint_wildcard(address);

	if (local_listener(mapper, address, mapped))
		return true;
	if (!local_listener(mapper, wildcard, mapped))
		return false;
	mapped->port = local_port_at(mapper, wildcard, *mapped, address);
	return mapped->port == address.port || host_has_address(address);
}

static bool find_rule(struct search *search, struct endpoint service)
{
	struct mapper *mapper = search->mapper;

	for (unsigned int i = 0; i < mapper->config->map_count; i++) {
		const struct map_rule *rule = &mapper->config->maps[i];

		if (!endpoint_equal(rule->service, service))
			continue;
		for (unsigned int n = 0; n < rule->target_count; n++) {
			struct endpoint target = endpoint_or_ip(rule->targets[n], search->service);
			struct endpoint mapped;

			/* If the target is a listener on this host, its port may be mapped too. */
			if (find_listener_at(mapper, target, &mapped))
				target.port = mapped.port;
			search->targets.list[n] = target;
		}
		search->targets.count = rule->target_count;
		search->targets.cursor = &mapper->map_cursors[i];
		if (rule->pm_time >= 0)
			search->pm_time = rule->pm_time;
		return true;
	}
	return false;
}

static bool find_listener(struct search *search, struct endpoint service)
{
	struct endpoint mapped;

	if (!local_listener(search->mapper, service, &mapped))
		return false;
	mapped.port = local_port_at(search->mapper, service, mapped, search->service);
	return found_one(search, mapped);
}

static bool find_stream(struct search *search, struct endpoint service)
{
	return local_streams(search->mapper, service, &search->targets);
}

static bool find_real_stream(struct search *search, struct endpoint real)
{
	return local_stream_is_at(search->mapper, real) && found_one(search, real);
}

static bool exact_or_wildcard(struct search *search,
			      bool (*find)(struct search *search, struct endpoint service))
{
	return find(search, search->service) ||
	       (search->is_local && find(search, endpoint_wildcard(search->service)));
}

static bool find_targets(struct search *search, enum service_kind kind)
{
	struct mapper *mapper = search->mapper;

	if (!search->service.port || endpoint_is_wildcard(search->service))
		return false;
	search->pm_time = mapper->config->pm_time;
	if (kind == SERVICE_ANY &&
	    (exact_or_wildcard(search, find_rule) ||
	     central_targets(mapper, search->service, SERVICE_ANY, &search->targets) ||
	     exact_or_wildcard(search, find_listener)))
		return true;

	/*
	 * Never let this be cached: once a stream service closes, a TCP server may take its port.
	 */
	search->pm_time = 0;
	if (kind == SERVICE_VERIFY)
		return exact_or_wildcard(search, find_real_stream);
	/*
	 * iwpmd can only ask for SERVICE_ANY, and does not verify answers. So it is told of this
	 * host's own stream services, but not of those that other hosts have registered.
	 */
	return (kind == SERVICE_STREAM &&
		central_targets(mapper, search->service, SERVICE_STREAM, &search->targets)) ||
	       exact_or_wildcard(search, find_stream) ||
	       exact_or_wildcard(search, find_real_stream);
}

static struct key exchange_key(const struct datagram *datagram)
{
	return (struct key) { .first = datagram->client, .number = datagram->handle };
}

/* A duplicate request gets its earlier target if that still exists; otherwise take the next. */
static struct endpoint choose_target(struct targets *targets, const struct exchange *before)
{
	for (unsigned int i = 0; before && i < targets->count; i++) {
		if (endpoint_equal(targets->list[i], before->target))
			return before->target;
	}
	return targets->list[targets->cursor ? (*targets->cursor)++ % targets->count : 0];
}

/*
 * Tell the kernel the client's unmapped port, so that the listener sees the port that the client
 * bound. The request is believed only if it describes its own sender and does not map one IP
 * address to another.
 *
 * The stock iw_cm looks this up under the listener's own address, so a wildcard in @target has to
 * stay a wildcard.
 */
static void announce_client(struct path path, const struct datagram *request,
			    struct endpoint target)
{
	struct message info = {
		.op = RDMA_NL_IWPM_REMOTE_INFO,
		.local = request->service,
		.mapped_local = target,
		.remote = request->client,
		.mapped_remote = request->mapped,
	};

	if (endpoint_same_ip(request->client, path.remote) &&
	    endpoint_same_ip(request->client, request->mapped) &&
	    request->client.port != request->mapped.port &&
	    host_has_address(endpoint_or_ip(target, request->service)))
		host_send_to_kernel(&info);
}

void server_request(struct mapper *mapper, struct path path, const struct datagram *request)
{
	struct exchange *exchange =
		table_find(&mapper->exchanges, exchange_key(request), mapper->now);
	struct search search = {
		.mapper = mapper,
		.service = request->service,
		.is_local = endpoint_same_ip(request->service, path.local),
	};
	struct datagram answer = {
		.type = PM_DENY,
		.handle = request->handle,
		.service = request->service,
		.client = request->client,
	};

	if (find_targets(&search, request->kind)) {
		struct endpoint target = choose_target(&search.targets, exchange);

		answer.type = PM_ACCEPT;
		answer.pm_time = search.pm_time;
		answer.service = endpoint_or_ip(target, request->service);
		/* Do this before answering, or the client's connection could arrive first. */
		if (!exchange)
			announce_client(path, request, target);
		exchange = table_add(&mapper->exchanges, exchange_key(request),
				     mapper->now + EXCHANGE_MS);
		if (exchange)
			exchange->target = target;
		mapper->counters.accepted++;
	} else {
		mapper->counters.denied++;
	}
	mapper_send(path, &answer);
}

void server_ack(struct mapper *mapper, const struct datagram *ack)
{
	table_remove(&mapper->exchanges,
		     table_find(&mapper->exchanges, exchange_key(ack), mapper->now));
}
