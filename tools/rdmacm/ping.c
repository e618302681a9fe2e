// SPDX-License-Identifier: GPL-2.0
/* rdmacm ping: make a connection step by step, and stop at the step that fails. */
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "connection.h"
#include "route.h"

#define DEFAULT_INTERVAL_MS	1000
#define MAX_COUNT		1000000

#define ADVICE_PEER_LEFT \
	"The server disconnected before a full-size packet was tried: ping one that waits for its client, such as \"rping -s -P\"."
#define ADVICE_NO_VERDICT \
	"The two adapters cannot take part in this test of full-size packets: use \"rping -S 8192\" instead."

static const char usage[] =
	"Usage: rdmacm ping HOST[%NETDEV|%VRF] PORT [ from ADDRESS ] [ timeout TIME ]\n"
	"                   [ count COUNT ] [ interval TIME ] [ nodata ]\n";

/*
 * The kernel's route-get command times the first three steps, without sending anything. The last
 * two are the lines that a count adds.
 */
enum step {
	STEP_ROUTE, STEP_DEVICE, STEP_GID, STEP_NEIGHBOUR, STEP_PATH, STEP_REQUEST, STEP_DATA,
	STEP_ATTEMPT, STEP_SUMMARY,
};

struct ping {
	struct route_query query;
	bool has_host_name;
	bool with_data;
	unsigned int port;
	unsigned int count;	/* 0 if none was given */
	unsigned int interval_ms;

	/* The attempt in progress, numbered from 1. */
	unsigned int attempt;
	struct connection conn;
	bool has_resolved;
	uint64_t connect_ns;

	/* The attempts that have succeeded. */
	unsigned int successes;
	uint64_t sum_ns, min_ns, max_ns;
};

static void begin_line(enum step step, const char *result, uint64_t ns)
{
	static const char * const names[] = {
		"route", "device", "gid", "neighbour", "path", "request", "data", "attempt",
		"summary",
	};

	output_record();
	output_string("step", NULL, names[step]);
	if (!output_is_json())
		printf("%*s", (int)(strlen("neighbour") - strlen(names[step])), "");
	output_string("result", NULL, result);
	output_duration("time_us", NULL, ns);
}

static void flush_text(void)
{
	if (!output_is_json())
		output_flush();
}

/* After the first attempt, only a step that fails is shown. Returns true if a line is begun. */
static bool show_success(struct ping *ping, enum step step, uint64_t ns)
{
	if (ping->attempt == 1)
		begin_line(step, "ok", ns);
	return ping->attempt == 1;
}

static void show_failed_step(struct ping *ping, enum step step, uint64_t ns)
{
	const struct failure *failure = &ping->conn.failure;

	begin_line(step, "failed", ns);
	output_string("reason", NULL, failure->reason);
	if (failure->reject_code)
		output_number("reject_code", "reject", failure->reject_code);
	if (reason_by_name(failure->reason) == REASON_LARGE_PACKETS_LOST) {
		output_number("size", "size", failure->id_info.path_mtu);
		output_number("largest", "largest", failure->largest_packet);
	}
	output_sentence("sentence", explain_failure(failure));
}

static void show_step_details(struct ping *ping, const struct reply *reply, enum step step)
{
	if (step == STEP_ROUTE && ping->has_host_name)
		output_string("destination", "to", reply_address(reply, RDMA_CM_A_DESTINATION));
	if (step == STEP_ROUTE && reply->attrs[RDMA_CM_A_SOURCE])
		show_route_source(reply);
	else if (step == STEP_DEVICE && reply->attrs[RDMA_CM_A_DEVICE])
		show_link(reply);
	else if (step == STEP_GID && reply->attrs[RDMA_CM_A_GID])
		show_gid_entry(reply);
}

/* The step at which address resolution has failed. The route query may have found no fault. */
static enum step failed_step(const struct reply *reply, enum reason query_reason,
			     enum reason reason)
{
	if (reason == REASON_LIBRARY_FAILED || reason == REASON_QP1_IN_ERROR)
		return STEP_DEVICE;
	if (!query_reason)
		return STEP_NEIGHBOUR;
	if (!reply->attrs[RDMA_CM_A_DEVICE_TIME])
		return STEP_ROUTE;
	return reply->attrs[RDMA_CM_A_GID_TIME] ? STEP_GID : STEP_DEVICE;
}

/*
 * The reply to route-get says how far the first steps get and how long they take. But the real
 * rdma_resolve_addr() decides on success and supplies the reason, because only a real failure is
 * diagnosed further, for example as a link that is down.
 *
 * That call knows no interface or VRF, but follows its source address there. If the query has
 * failed there is no such address, and the call would test some other route.
 */
static void resolve_address(const struct reply *reply, void *context)
{
	struct ping *ping = context;
	struct connection *conn = &ping->conn;
	const struct address *destination = &ping->query.destination;
	bool steered = destination->scope && !is_link_local(destination);
	struct address source = ping->query.source;
	enum reason query_reason;
	uint64_t start, ns = 0;
	enum step step, failed;

	read_failure(reply, &conn->failure);
	query_reason = reason_by_name(conn->failure.reason);
	conn->failure.id_info.peer.port = ping->port;
	if (steered)
		source = conn->failure.id_info.local.address;
	source.scope = destination->scope;

	if (!(steered && query_reason) && query_reason != REASON_QP1_IN_ERROR &&
	    connection_open(conn)) {
		start = now_ns();
		ping->has_resolved =
			connection_resolve_address(conn, &source, destination, ping->port);
		ns = now_ns() - start;
	}
	/* librdmacm cannot start if there is no RDMA device at all, which the query has said. */
	if (query_reason && !conn->id)
		set_reason(&conn->failure, query_reason);
	failed = ping->has_resolved ? STEP_PATH :
		 failed_step(reply, query_reason, reason_by_name(conn->failure.reason));

	for (step = STEP_ROUTE; step <= STEP_GID; step++) {
		uint64_t query_ns = reply_u64_or_0(reply, RDMA_CM_A_ROUTE_TIME + step);

		if (step == failed) {
			show_failed_step(ping, step, query_ns);
			return;
		}
		if (show_success(ping, step, query_ns))
			show_step_details(ping, reply, step);
	}
	ping->connect_ns = ns;
	if (ping->has_resolved)
		show_success(ping, STEP_NEIGHBOUR, ns);
	else
		show_failed_step(ping, STEP_NEIGHBOUR, ns);
}

static bool connect_and_wait(struct connection *conn)
{
	return connection_request(conn) && connection_wait_established(conn);
}

static bool run_step(struct ping *ping, enum step step, bool (*call)(struct connection *conn))
{
	uint64_t start, ns;
	uint32_t mtu;
	bool good;

	flush_text();
	start = now_ns();
	good = call(&ping->conn);
	ns = now_ns() - start;
	ping->connect_ns += ns;
	if (!good) {
		show_failed_step(ping, step, ns);
		return false;
	}
	mtu = connection_path_mtu(&ping->conn);
	if (show_success(ping, step, ns) && mtu)
		output_number("mtu", "mtu", mtu);
	return true;
}

/* iWARP has no path MTU, and no packet of it that the server's application would not notice. */
static bool run_data_step(struct ping *ping)
{
	uint32_t mtu = connection_path_mtu(&ping->conn);
	enum probe_result result;
	uint64_t start, ns;

	if (!ping->with_data || !mtu)
		return true;
	flush_text();
	start = now_ns();
	result = probe_path(&ping->conn);
	ns = now_ns() - start;
	if (result == PROBE_LOST) {
		show_failed_step(ping, STEP_DATA, ns);
	} else if (result == PROBE_ARRIVED) {
		if (show_success(ping, STEP_DATA, ns))
			output_number("size", "size", mtu);
	} else {
		begin_line(STEP_DATA, "skipped", ns);
		output_sentence("sentence",
				result == PROBE_PEER_LEFT ? ADVICE_PEER_LEFT : ADVICE_NO_VERDICT);
	}
	return result != PROBE_LOST;
}

static bool run_attempt(struct ping *ping)
{
	ping->has_resolved = false;
	ping->connect_ns = 0;
	request_run(route_request(&ping->query), resolve_address, ping);
	if (!ping->has_resolved || !run_step(ping, STEP_PATH, connection_resolve_route))
		return false;
	if (!connection_create_qp(&ping->conn)) {
		show_failed_step(ping, STEP_REQUEST, 0);
		return false;
	}
	return run_step(ping, STEP_REQUEST, connect_and_wait) && run_data_step(ping);
}

static void count_attempt(struct ping *ping, bool good)
{
	uint64_t ns = ping->connect_ns;

	if (ping->count) {
		begin_line(STEP_ATTEMPT, good ? "ok" : "failed", ns);
		output_number("number", "number", ping->attempt);
	}
	if (!good)
		return;
	ping->min_ns = ping->successes++ && ping->min_ns < ns ? ping->min_ns : ns;
	ping->max_ns = ping->max_ns > ns ? ping->max_ns : ns;
	ping->sum_ns += ns;
}

static void show_summary(const struct ping *ping)
{
	begin_line(STEP_SUMMARY, ping->successes == ping->count ? "ok" : "failed",
		   ping->successes ? ping->sum_ns / ping->successes : 0);
	output_number("attempts", "attempts", ping->count);
	output_number("failures", "failures", ping->count - ping->successes);
	if (!ping->successes)
		return;
	output_duration("min_us", "min", ping->min_ns);
	output_duration("max_us", "max", ping->max_ns);
}

static void take_arguments(struct words *words, struct ping *ping)
{
	char **host = words->next;

	take_word(words, "a host");
	ping->port = take_number(words, "a port", 1, UINT16_MAX);
	while (has_word(words)) {
		if (take_if(words, "from"))
			take_route_source(words, &ping->query);
		else if (take_if(words, "timeout"))
			ping->conn.timeout_ms =
				take_time_within(words, 1, RDMA_CM_MAX_TIMEOUT_MS, NULL);
		else if (take_if(words, "count"))
			ping->count = take_number(words, "a count", 1, MAX_COUNT);
		else if (take_if(words, "interval"))
			ping->interval_ms =
				take_time_within(words, 0, RDMA_CM_MAX_TIMEOUT_MS, NULL);
		else if (take_if(words, "nodata"))
			ping->with_data = false;
		else
			take_end(words);
	}
	/* Look a name up last, since that can take long and depends on the source's family. */
	ping->has_host_name = is_host_name(*host);
	if (ping->has_host_name)
		look_up_host(*host, &ping->query);
	else
		take_route_destination(&(struct words) { host, host + 1, NULL }, &ping->query);
}

int ping_main(struct words *words)
{
	struct ping ping = {
		.with_data = true,
		.interval_ms = DEFAULT_INTERVAL_MS,
		.conn.timeout_ms = DEFAULT_TIMEOUT_MS,
	};

	if (take_if(words, "help"))
		return fputs(usage, stdout) < 0;
	take_arguments(words, &ping);
	output_list(NULL);
	for (ping.attempt = 1;; ping.attempt++) {
		count_attempt(&ping, run_attempt(&ping));
		if (ping.attempt >= ping.count)
			break;
		flush_text();
		connection_close(&ping.conn);
		poll(NULL, 0, ping.interval_ms);
	}
	if (ping.count)
		show_summary(&ping);
	output_flush();
	/* The exit frees the rest. On iWARP, that can block until the driver gives up a connect. */
	if (ping.conn.is_established)
		connection_disconnect(&ping.conn);
	return ping.successes == ping.attempt ? EXIT_OK : EXIT_REFUSED;
}
