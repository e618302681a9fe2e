// SPDX-License-Identifier: GPL-2.0
/* A central mapper's record of the servers that have registered with it. */
#include "mapper.h"

struct server {
	struct endpoint target;
	uint32_t lease_ms;
	int64_t expires;
};

/* The key is the service's address and kind. The entry is removed with its last server. */
struct service {
	struct table_entry entry;
	struct server servers[MAX_TARGETS];
	unsigned int count;
	unsigned int cursor;
};

void central_init(struct mapper *mapper)
{
	table_init(&mapper->services, sizeof(struct service), MAX_SERVICES, false);
}

static struct key service_key(struct endpoint service, enum service_kind kind)
{
	return (struct key) { .first = service, .number = kind };
}

static bool is_allowed(const struct config *config, struct endpoint server, struct endpoint service)
{
	for (unsigned int i = 0; i < config->allow_count; i++) {
		if (prefix_covers(config->allows[i].servers, server) &&
		    prefix_covers(config->allows[i].services, service))
			return true;
	}
	return false;
}

/*
 * Drop the servers whose lease has ended or that are no longer allowed. If none is left, this
 * removes the service too and returns NULL.
 */
static struct service *prune_service(struct mapper *mapper, struct service *service)
{
	unsigned int kept = 0;

	for (unsigned int i = 0; i < service->count; i++) {
		const struct server *server = &service->servers[i];

		if (server->expires > mapper->now &&
		    is_allowed(mapper->config, server->target, service->entry.key.first)) {
			service->servers[kept++] = *server;
			continue;
		}
		mapper->services_changed = true;
		if (server->lease_ms && mapper_log_ratelimit(mapper))
			host_log("%s no longer serves %s", endpoint_text(server->target).text,
				 endpoint_text(service->entry.key.first).text);
	}
	service->count = kept;
	if (kept)
		return service;
	table_remove(&mapper->services, service);
	return NULL;
}

static struct service *find_service(struct mapper *mapper, struct key key)
{
	struct service *service = table_find(&mapper->services, key, mapper->now);

	return service ? prune_service(mapper, service) : NULL;
}

static enum refusal record_registration(struct mapper *mapper, const struct datagram *request)
{
	struct key key = service_key(request->service, request->kind);
	struct service *service = find_service(mapper, key);
	unsigned int i = 0;

	if (!is_allowed(mapper->config, request->mapped, request->service))
		return REFUSAL_NOT_ALLOWED;
	while (service && i < service->count &&
	       !endpoint_equal(service->servers[i].target, request->mapped))
		i++;
	if (!service || i == service->count) {
		if (!request->lease_ms)
			return REFUSAL_NONE;
		service = service ?: table_add(&mapper->services, key, NEVER);
		if (!service || i == MAX_TARGETS)
			return REFUSAL_FULL;
		service->count++;
		mapper->services_changed = true;
	} else if (service->servers[i].lease_ms != request->lease_ms) {
		mapper->services_changed = true;
	}
	service->servers[i] = (struct server) {
		.target = request->mapped,
		.lease_ms = request->lease_ms,
		.expires = mapper->now + request->lease_ms,
	};
	prune_service(mapper, service);
	return REFUSAL_NONE;
}

void central_register(struct mapper *mapper, struct path path, const struct datagram *request)
{
	/* A server may register only its own address, and only from its daemon's UDP port. */
	struct endpoint sender = endpoint_with_port(request->mapped, MAPPER_PORT);
	struct datagram answer = *request;

	answer.refusal = endpoint_equal(path.remote, sender) ?
				 record_registration(mapper, request) :
				 REFUSAL_NOT_SENDER;
	if (!answer.refusal)
		return;
	mapper->counters.refused++;
	if (mapper_log_ratelimit(mapper))
		host_log("refused to let %s serve %s: %s", endpoint_text(request->mapped).text,
			 endpoint_text(request->service).text, refusal_text(answer.refusal));
	answer.type = PM_REFUSE;
	mapper_send(path, &answer);
}

bool central_targets(struct mapper *mapper, struct endpoint address, enum service_kind kind,
		     struct targets *out)
{
	struct service *service = find_service(mapper, service_key(address, kind));

	if (!service)
		return false;
	for (out->count = 0; out->count < service->count; out->count++)
		out->list[out->count] = service->servers[out->count].target;
	out->cursor = &service->cursor;
	return true;
}

void central_sweep(struct mapper *mapper)
{
	struct service *service, *next;

	for (service = table_next(&mapper->services, NULL); service; service = next) {
		next = table_next(&mapper->services, service);
		prune_service(mapper, service);
	}
}

/* The state file is the sequence of registration datagrams that would rebuild the table. */
void central_save(struct mapper *mapper, FILE *out)
{
	const struct service *service = NULL;
	uint8_t bytes[DATAGRAM_MAX_SIZE];

	while ((service = table_next(&mapper->services, service))) {
		for (unsigned int i = 0; i < service->count; i++) {
			struct datagram saved = {
				.type = PM_REGISTER,
				.kind = service->entry.key.number,
				.service = service->entry.key.first,
				.mapped = service->servers[i].target,
				.lease_ms = service->servers[i].lease_ms,
			};

			fwrite(bytes, datagram_encode(&saved, bytes), 1, out);
		}
	}
}

/* Each saved server that is still allowed gets a new lease. Returns false at a damaged record. */
bool central_restore(struct mapper *mapper, FILE *in)
{
	uint8_t bytes[REGISTRATION_SIZE];
	struct datagram saved;
	size_t len;

	while ((len = fread(bytes, 1, sizeof(bytes), in))) {
		if (datagram_parse(bytes, len, 0, &saved) || saved.type != PM_REGISTER)
			return false;
		record_registration(mapper, &saved);
	}
	return true;
}

void central_log(struct mapper *mapper)
{
	const struct service *service = NULL;

	central_sweep(mapper);
	while ((service = table_next(&mapper->services, service))) {
		for (unsigned int i = 0; i < service->count; i++)
			host_log("registered %s %s at %s",
				 service->entry.key.number == SERVICE_STREAM ? "stream" :
									       "listener",
				 endpoint_text(service->entry.key.first).text,
				 endpoint_text(service->servers[i].target).text);
	}
}
