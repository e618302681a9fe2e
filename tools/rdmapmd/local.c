// SPDX-License-Identifier: GPL-2.0
/*
 * This host's own mappings: listeners, connections and stream services. Each lasts until the
 * kernel removes it, and the kernel replays them all to a daemon that starts.
 */
#include <limits.h>
#include <string.h>

#include "mapper.h"

#define NOT_RESERVED (-1)

/*
 * The key is the address and the role; a stream service has an entry under its real address.
 * @refcount counts the kernel's ids, of which a wildcard listener has one for each device.
 */
struct local_port {
	struct table_entry entry;
	struct endpoint mapped;
	int reservation;
	unsigned int refcount;
};

/* A stream service. The key is the address that clients ask for; @real is where it listens. */
struct stream {
	struct table_entry entry;
	struct endpoint real[MAX_TARGETS];
	unsigned int count;
	unsigned int cursor;
};

/*
 * An interface on which a wildcard listener is not mapped. siw keeps the listener's own port,
 * while a hardware adapter under the same listener uses a reserved one. The key is the wildcard
 * and the interface.
 */
struct unmapped_port {
	struct table_entry entry;
	unsigned int refcount;
};

/*
 * These tables need no limit: each entry stands for a larger object in the kernel, and the kernel
 * limits those for each user.
 */
void local_init(struct mapper *mapper)
{
	table_init(&mapper->ports, sizeof(struct local_port), UINT_MAX, false);
	table_init(&mapper->streams, sizeof(struct stream), UINT_MAX, false);
	table_init(&mapper->unmapped, sizeof(struct unmapped_port), UINT_MAX, false);
}

static struct key unmapped_key(struct endpoint wildcard, uint32_t interface)
{
	return (struct key) { .first = wildcard, .number = interface };
}

static void get_unmapped(struct mapper *mapper, const struct message *message)
{
	struct key key = unmapped_key(message->local, message->interface);
	struct unmapped_port *unmapped;

	if (!message->interface)
		return;
	unmapped = table_find(&mapper->unmapped, key, mapper->now) ?:
			   table_add(&mapper->unmapped, key, NEVER);
	if (unmapped)
		unmapped->refcount++;
}

static void put_unmapped(struct mapper *mapper, const struct message *message)
{
	struct key key = unmapped_key(message->local, message->interface);
	struct unmapped_port *unmapped = table_find(&mapper->unmapped, key, mapper->now);

	if (unmapped && !--unmapped->refcount)
		table_remove(&mapper->unmapped, unmapped);
}

/* Returns the port that clients of @address must use, for a @listener that is mapped to @mapped. */
uint16_t local_port_at(struct mapper *mapper, struct endpoint listener, struct endpoint mapped,
		       struct endpoint address)
{
	if (mapped.port != listener.port && mapper->unmapped.count &&
	    table_find(&mapper->unmapped, unmapped_key(listener, host_interface_of(address)),
		       mapper->now))
		return listener.port;
	return mapped.port;
}

static struct key port_key(struct endpoint address, enum iwpm_role role)
{
	return (struct key) { .first = address, .number = role };
}

static struct local_port *find_port(struct mapper *mapper, struct endpoint address,
				    enum iwpm_role role)
{
	return table_find(&mapper->ports, port_key(address, role), mapper->now);
}

static struct stream *find_stream(struct mapper *mapper, struct endpoint service)
{
	return table_find(&mapper->streams, port_key(service, IWPM_ROLE_STREAM), mapper->now);
}

static void free_port(struct mapper *mapper, struct local_port *port)
{
	if (port->reservation >= 0)
		host_release_port(port->reservation);
	table_remove(&mapper->ports, port);
}

void local_clear(struct mapper *mapper)
{
	while (mapper->ports.count)
		free_port(mapper, table_next(&mapper->ports, NULL));
	table_clear(&mapper->streams);
	table_clear(&mapper->unmapped);
}

static void cannot_map(struct mapper *mapper, struct endpoint address, const char *cause)
{
	if (mapper_log_ratelimit(mapper))
		host_log("cannot map %s: %s", endpoint_text(address).text, cause);
}

static struct local_port *get_port(struct mapper *mapper, struct endpoint address,
				   enum iwpm_role role)
{
	struct local_port *port = find_port(mapper, address, role);

	if (!port) {
		port = table_add(&mapper->ports, port_key(address, role), NEVER);
		if (!port) {
			cannot_map(mapper, address, "out of memory");
			return NULL;
		}
		port->mapped = address;
		port->reservation = NOT_RESERVED;
	}
	port->refcount++;
	return port;
}

static void update_registration(struct mapper *mapper, const struct local_port *port, bool listens)
{
	if (port->entry.key.number == IWPM_ROLE_LISTENER)
		registrant_update(mapper, SERVICE_ANY, port->entry.key.first, port->mapped,
				  listens);
}

/*
 * Returns true if a device that keeps its port is joining or leaving a wildcard listener that has
 * a reserved port. That changes the port which is registered for the device's addresses.
 */
static bool changes_registered_port(const struct local_port *port, const struct message *request)
{
	return port && port->refcount > 1 && port->reservation >= 0 && request->interface;
}

static void put_port(struct mapper *mapper, struct local_port *port)
{
	if (!port || --port->refcount)
		return;
	update_registration(mapper, port, false);
	free_port(mapper, port);
}

static bool reserve_port(struct mapper *mapper, struct local_port *port, uint16_t number)
{
	port->reservation = host_reserve_port(port->mapped.family, &number);
	if (port->reservation < 0)
		cannot_map(mapper, port->entry.key.first, strerror(-port->reservation));
	/*
	 * Even if the reservation fails, the device uses the port that was replayed or asked for.
	 */
	port->mapped.port = number ?: port->mapped.port;
	return port->reservation >= 0;
}

/*
 * Returns false if no port could be reserved. The entry is kept all the same, because the kernel
 * goes on without a mapping and sends a removal in the end.
 */
bool local_map(struct mapper *mapper, const struct message *request, enum iwpm_role role,
	       struct endpoint *mapped)
{
	struct local_port *port = get_port(mapper, request->local, role);
	bool reserved = true;

	*mapped = request->local;
	if (!port)
		return false;
	if (changes_registered_port(port, request))
		update_registration(mapper, port, false);
	get_unmapped(mapper, request);
	if (port->refcount == 1 && !request->keep_port)
		reserved = reserve_port(mapper, port, 0);
	if (port->refcount == 1 || changes_registered_port(port, request))
		update_registration(mapper, port, true);
	if (!request->keep_port)
		*mapped = port->mapped;
	else if (port->reservation >= 0 && !request->interface)
		cannot_map(mapper, request->local,
			   "its devices listen on different ports; bind to one address");
	return reserved;
}

static unsigned int index_of(const struct stream *stream, struct endpoint real)
{
	unsigned int i = 0;

	while (i < stream->count && !endpoint_equal(stream->real[i], real))
		i++;
	return i;
}

/* A service that appears while the daemon starts is both announced and replayed; add it once. */
static void add_stream(struct mapper *mapper, struct endpoint service, struct endpoint real)
{
	struct stream *stream = find_stream(mapper, service);

	if (stream && index_of(stream, real) < stream->count)
		return;
	stream = stream ?: table_add(&mapper->streams, port_key(service, IWPM_ROLE_STREAM), NEVER);
	if (!stream || stream->count == MAX_TARGETS) {
		cannot_map(mapper, service, "too many stream services");
	} else if (get_port(mapper, real, IWPM_ROLE_STREAM)) {
		stream->real[stream->count++] = real;
		registrant_update(mapper, SERVICE_STREAM, service, real, true);
	} else if (!stream->count) {
		table_remove(&mapper->streams, stream);
	}
}

static void remove_stream(struct mapper *mapper, struct endpoint service, struct endpoint real)
{
	struct stream *stream = find_stream(mapper, service);
	unsigned int i = stream ? index_of(stream, real) : 0;

	if (!stream || i == stream->count)
		return;
	stream->real[i] = stream->real[--stream->count];
	if (!stream->count)
		table_remove(&mapper->streams, stream);
	put_port(mapper, find_port(mapper, real, IWPM_ROLE_STREAM));
	registrant_update(mapper, SERVICE_STREAM, service, real, false);
}

void local_restore(struct mapper *mapper, const struct message *replay)
{
	struct local_port *port;

	if (replay->role == IWPM_ROLE_STREAM) {
		add_stream(mapper, replay->local, replay->mapped_local);
		return;
	}
	/* The stock iw_cm sends no role, so all of its mappings are taken for listeners. */
	port = get_port(mapper, replay->local, replay->role ?: IWPM_ROLE_LISTENER);
	if (!port)
		return;
	get_unmapped(mapper, replay);
	/*
	 * The devices of a wildcard listener are replayed in any order; the first mapped one
	 * reserves.
	 */
	if (!replay->keep_port && replay->mapped_local.port != replay->local.port &&
	    port->mapped.port == replay->local.port)
		reserve_port(mapper, port, replay->mapped_local.port);
	else if (port->refcount > 1)
		return;
	update_registration(mapper, port, true);
}

void local_remove(struct mapper *mapper, const struct message *request)
{
	struct local_port *shared = find_port(mapper, request->local, IWPM_ROLE_LISTENER);
	bool changes = changes_registered_port(shared, request);

	/* A withdrawal has to name the ports that were registered. */
	if (changes)
		update_registration(mapper, shared, false);
	if (request->role == IWPM_ROLE_STREAM)
		remove_stream(mapper, request->local, request->mapped_local);
	else if (request->role)
		put_port(mapper, find_port(mapper, request->local, request->role));
	else
		put_port(mapper, find_port(mapper, request->local, IWPM_ROLE_CONNECTION) ?:
				 find_port(mapper, request->local, IWPM_ROLE_LISTENER));
	put_unmapped(mapper, request);
	if (changes)
		update_registration(mapper, shared, true);
}

/* These three lookups match exactly. Only the caller knows whether a wildcard should apply. */
bool local_listener(struct mapper *mapper, struct endpoint address, struct endpoint *mapped)
{
	const struct local_port *port = find_port(mapper, address, IWPM_ROLE_LISTENER);

	if (port)
		*mapped = port->mapped;
	return port;
}

bool local_streams(struct mapper *mapper, struct endpoint service, struct targets *out)
{
	struct stream *stream = find_stream(mapper, service);

	if (!stream)
		return false;
	memcpy(out->list, stream->real, sizeof(out->list));
	out->count = stream->count;
	out->cursor = &stream->cursor;
	return true;
}

bool local_stream_is_at(struct mapper *mapper, struct endpoint real)
{
	return find_port(mapper, real, IWPM_ROLE_STREAM);
}

void local_renew(struct mapper *mapper)
{
	const struct stream *stream = NULL;
	const struct local_port *port = NULL;

	if (!mapper->config->register_count)
		return;
	while ((port = table_next(&mapper->ports, port)))
		update_registration(mapper, port, true);
	while ((stream = table_next(&mapper->streams, stream))) {
		for (unsigned int i = 0; i < stream->count; i++)
			registrant_update(mapper, SERVICE_STREAM, stream->entry.key.first,
					  stream->real[i], true);
	}
}

void local_log(struct mapper *mapper)
{
	const struct stream *stream = NULL;
	const struct local_port *port = NULL;

	while ((port = table_next(&mapper->ports, port))) {
		if (port->entry.key.number == IWPM_ROLE_LISTENER)
			host_log("listener %s at %s", endpoint_text(port->entry.key.first).text,
				 endpoint_text(port->mapped).text);
	}
	while ((stream = table_next(&mapper->streams, stream))) {
		for (unsigned int i = 0; i < stream->count; i++)
			host_log("stream %s at %s", endpoint_text(stream->entry.key.first).text,
				 endpoint_text(stream->real[i]).text);
	}
}
