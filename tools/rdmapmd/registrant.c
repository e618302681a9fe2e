// SPDX-License-Identifier: GPL-2.0
/*
 * Register this host's listeners with central mappers. A central mapper answers a registration
 * only if it refuses it.
 */
#include "mapper.h"

static bool is_reached_at(struct endpoint listener, struct endpoint address)
{
	return listener.family == address.family &&
	       endpoint_same_ip(endpoint_or_ip(listener, address), address);
}

/* Send a registration, or a withdrawal unless @listens, for each "register" rule that applies. */
void registrant_update(struct mapper *mapper, enum service_kind kind, struct endpoint local,
		       struct endpoint mapped, bool listens)
{
	const struct config *config = mapper->config;

	/* A central mapper would drop a registration with port 0 as malformed. */
	if (!local.port || !mapped.port)
		return;
	for (unsigned int i = 0; i < config->register_count; i++) {
		const struct register_rule *rule = &config->registers[i];
		struct path path = { rule->address, endpoint_with_port(rule->mapper, MAPPER_PORT) };
		struct datagram registration = {
			.type = PM_REGISTER,
			.kind = kind,
			.service = endpoint_with_port(rule->service, local.port),
			.mapped = endpoint_with_port(rule->address, mapped.port),
			.lease_ms = listens ? config->lease_ms : 0,
		};

		if (!is_reached_at(local, rule->address) || !is_reached_at(mapped, rule->address) ||
		    (rule->port && rule->port != local.port))
			continue;
		if (kind == SERVICE_ANY)
			registration.mapped.port = local_port_at(mapper, local, mapped,
								 rule->address);
		mapper_send(path, &registration);
	}
}

const char *refusal_text(enum refusal refusal)
{
	switch (refusal) {
	case REFUSAL_NOT_ALLOWED:
		return "no 'allow' line covers it";
	case REFUSAL_NOT_SENDER:
		return "the registration came from another address or port";
	case REFUSAL_FULL:
		return "too many registrations";
	default:
		return "unknown cause";
	}
}

void registrant_refused(struct mapper *mapper, struct path path, const struct datagram *refusal)
{
	if (mapper->config->register_count && mapper_log_ratelimit(mapper))
		host_log("%s refuses to let %s serve %s: %s", endpoint_text(path.remote).text,
			 endpoint_text(refusal->mapped).text, endpoint_text(refusal->service).text,
			 refusal_text(refusal->refusal));
}
