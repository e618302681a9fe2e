// SPDX-License-Identifier: GPL-2.0
/* The accepting side: answering requests, for this host and for others. */
#include "mapper.h"

/* By client and handle: a request that is repeated must not take a second turn. */
struct exchange {
	struct table_entry entry;
	struct endpoint target;
};

/**
 * struct search - a request, and what has been found for it
 * @mapper: ours
 * @service: what is asked for
 * @is_ours: it was sent to that very address, which this host's wildcards then cover
 * @targets: the candidates; a wildcard stands for the address of @service
 * @pm_time: for the answer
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

/* Asking for the host's addresses is slow, and needless unless the port differs. */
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

			/* A listener of this host may itself be on another port. */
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

	/* A stream service's port may be a plain TCP server's a moment after it has closed. */
	search->pm_time = 0;
	if (kind == SERVICE_VERIFY)
		return exact_or_wildcard(search, find_real_stream);
	/* iwpmd cannot say that it wants a stream service, and asks for no proof. */
	return (kind == SERVICE_STREAM &&
		central_targets(mapper, search->service, SERVICE_STREAM, &search->targets)) ||
	       exact_or_wildcard(search, find_stream) ||
	       exact_or_wildcard(search, find_real_stream);
}

static struct key exchange_key(const struct datagram *datagram)
{
	return (struct key) { .first = datagram->client, .number = datagram->handle };
}

/* As before, unless that target has gone since. */
static struct endpoint choose_target(struct targets *targets, const struct exchange *before)
{
	for (unsigned int i = 0; before && i < targets->count; i++) {
		if (endpoint_equal(targets->list[i], before->target))
			return before->target;
	}
	return targets->list[targets->cursor ? (*targets->cursor)++ % targets->count : 0];
}

/*
 * So that the listener sees the port that its client asked for. Nobody is believed
 * who speaks of another host, or says that one IP address stands for another.
 * The distribution's iw_cm looks for this under the listener's own address, so a
 * wildcard in @target stays one.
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
		/* Before the answer, or the connection could overtake it. */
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
