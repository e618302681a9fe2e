// SPDX-License-Identifier: GPL-2.0
/* rdmacm ping: make one connection step by step, and stop at the step that fails. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <rdma/rdma_cma.h>

#include "failure.h"

#define LIBRDMACM(function)	FROM_LIBRARY("librdmacm.so.1", function)
#define LIBIBVERBS(function)	FROM_LIBRARY("libibverbs.so.1", function)

#define DEFAULT_TIMEOUT_MS	5000

static const char usage[] =
	"Usage: rdmacm ping ADDRESS[%NETDEV] PORT [ from ADDRESS ] [ timeout TIME ]\n";

/* The kernel's route-get command times the first three steps, without sending anything. */
enum step { STEP_ROUTE, STEP_DEVICE, STEP_GID, STEP_NEIGHBOUR, STEP_PATH, STEP_REQUEST };

struct ping {
	struct address destination;
	struct address source;
	unsigned int port;
	int timeout_ms;
	struct rdma_cm_id *id;
	struct ibv_cq *cq;
	struct failure failure;
	uint64_t ns;		/* how long the latest step took */
	bool has_resolved;
};

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static struct sockaddr *socket_address(struct sockaddr_storage *storage,
				       const struct address *address, unsigned int port)
{
	struct sockaddr_in6 *v6 = (void *)storage;
	struct sockaddr_in *v4 = (void *)storage;

	if (!address->size)
		return NULL;
	if (address->size == sizeof(v4->sin_addr)) {
		*v4 = (struct sockaddr_in) { .sin_family = AF_INET, .sin_port = htons(port) };
		memcpy(&v4->sin_addr, address->bytes, address->size);
	} else {
		*v6 = (struct sockaddr_in6) { .sin6_family = AF_INET6, .sin6_port = htons(port),
					      .sin6_scope_id = address->scope };
		memcpy(&v6->sin6_addr, address->bytes, address->size);
	}
	return (struct sockaddr *)storage;
}

/*
 * Get the failure's reason from the id. Then look for the same failure in the namespace's
 * journal, which has more details, such as whether the peer acknowledged the request.
 */
static void fetch_failure_reason(struct ping *ping)
{
	struct failure *failure = &ping->failure, *known;
	struct rdma_cm_failure own = {};
	int error = errno;
	size_t count;

	if (LIBRDMACM(rdma_set_option)(ping->id, RDMA_OPTION_CM, RDMA_OPTION_CM_GET_FAILURE, &own,
				       sizeof(own)) || !reason_by_name(own.reason))
		die(EXIT_REFUSED, NULL, "librdmacm has failed: %s", strerror(error));
	memcpy(failure->reason, own.reason, sizeof(failure->reason));
	failure->error = own.error;
	failure->reject_code = own.reject_code;

	known = fetch_failures(&count);
	while (count--) {
		const struct id_info *id_info = &known[count].id_info;

		if (!strcmp(known[count].reason, own.reason) && !id_info->passive &&
		    id_info->peer.port == ping->port &&
		    !strcmp(id_info->peer.text, failure->id_info.peer.text)) {
			*failure = known[count];
			break;
		}
	}
	free(known);
}

static int resolve_address(struct ping *ping)
{
	struct sockaddr_storage source, destination;

	return LIBRDMACM(rdma_resolve_addr)(ping->id, socket_address(&source, &ping->source, 0),
					    socket_address(&destination, &ping->destination,
							   ping->port),
					    ping->timeout_ms);
}

static int resolve_route(struct ping *ping)
{
	return LIBRDMACM(rdma_resolve_route)(ping->id, ping->timeout_ms);
}

static int send_connect(struct ping *ping)
{
	return LIBRDMACM(rdma_connect)(ping->id, &(struct rdma_conn_param) { .retry_count = 7 });
}

/* The id has no event channel, so each call blocks until its event has arrived. */
static bool run_timed(struct ping *ping, int (*call)(struct ping *ping))
{
	uint64_t start = now_ns();
	int ret = call(ping);

	ping->ns = now_ns() - start;
	if (ret)
		fetch_failure_reason(ping);
	return !ret;
}

/*
 * Create a real QP. An invented QP number might be that of a live connection, which the peer
 * would then tear down as stale.
 */
static void prepare_connect(struct ping *ping)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
	};

	ping->cq = LIBIBVERBS(ibv_create_cq)(ping->id->verbs, 2, NULL, NULL, 0);
	attr.send_cq = ping->cq;
	attr.recv_cq = ping->cq;
	if (!ping->cq || LIBRDMACM(rdma_create_qp)(ping->id, NULL, &attr))
		die(EXIT_REFUSED, NULL, "cannot create a queue pair: %s", strerror(errno));
	if (LIBRDMACM(rdma_set_option)(ping->id, RDMA_OPTION_CM, RDMA_OPTION_CM_CONNECT_TIMEOUT,
				       &ping->timeout_ms, sizeof(ping->timeout_ms)))
		die(EXIT_REFUSED, NULL, "cannot set the timeout: %s", strerror(errno));
}

static void begin_line(enum step step, bool good, uint64_t ns)
{
	static const char * const names[] = {
		"route", "device", "gid", "neighbour", "path", "request",
	};

	output_record();
	output_string("step", NULL, names[step]);
	if (!output_is_json())
		printf("%*s", (int)(strlen("neighbour") - strlen(names[step])), "");
	output_string("result", NULL, good ? "ok" : "failed");
	output_duration("time_us", NULL, ns);
}

static bool show_outcome(struct ping *ping, enum step step, bool good, uint64_t ns)
{
	const struct failure *failure = &ping->failure;

	begin_line(step, good, ns);
	if (good)
		return true;
	output_string("reason", NULL, failure->reason);
	if (failure->reject_code)
		output_number("reject_code", "reject", failure->reject_code);
	output_sentence("sentence", explain_failure(failure));
	return false;
}

static void show_step_details(const struct reply *reply, enum step step)
{
	if (step == STEP_ROUTE && reply->attrs[RDMA_CM_A_SOURCE])
		show_route_source(reply);
	else if (step == STEP_DEVICE && reply->attrs[RDMA_CM_A_DEVICE])
		show_link(reply);
	else if (step == STEP_GID && reply->attrs[RDMA_CM_A_GID])
		show_gid_entry(reply);
}

/*
 * The reply to route-get says how far the first steps get and how long they take. But the real
 * rdma_resolve_addr() decides on success and supplies the reason, because only a real failure is
 * diagnosed further, for example as a link that is down.
 */
static void show_first_steps(const struct reply *reply, void *context)
{
	struct ping *ping = context;
	bool query_failed = reply->attrs[RDMA_CM_A_REASON];
	enum step step;

	read_failure(reply, &ping->failure);
	ping->failure.id_info.peer.port = ping->port;
	/* librdmacm fails to start if there is no RDMA device at all. */
	if (!LIBRDMACM(rdma_create_id)(NULL, &ping->id, NULL, RDMA_PS_TCP))
		ping->has_resolved = run_timed(ping, resolve_address);
	else if (!query_failed)
		die(EXIT_REFUSED, NULL, "librdmacm cannot start (%s): %s", strerror(errno),
		    "it needs the module rdma_ucm, and the device's provider library");

	for (step = STEP_ROUTE; step <= STEP_GID; step++) {
		int time = RDMA_CM_A_ROUTE_TIME + step;
		bool last = step == STEP_GID || !reply->attrs[time + 1];

		if (!show_outcome(ping, step, ping->has_resolved || !query_failed || !last,
				  reply_u64_or_0(reply, time)))
			return;
		show_step_details(reply, step);
	}
	show_outcome(ping, STEP_NEIGHBOUR, ping->has_resolved, ping->ns);
}

static bool run_step(struct ping *ping, enum step step, int (*call)(struct ping *ping))
{
	bool good;

	if (!output_is_json())
		output_flush();
	good = run_timed(ping, call);
	return show_outcome(ping, step, good, ping->ns);
}

static struct request *take_arguments(struct words *words, struct ping *ping)
{
	struct request *route_query = request_new(RDMA_CM_CMD_ROUTE_GET, 0);

	ping->destination = put_address(route_query, words, RDMA_CM_A_DESTINATION);
	ping->port = take_number(words, "a port", 1, UINT16_MAX);
	while (has_word(words)) {
		if (take_if(words, "from"))
			ping->source = put_address(route_query, words, RDMA_CM_A_SOURCE);
		else if (take_if(words, "timeout"))
			ping->timeout_ms = take_time_within(words, 1, RDMA_CM_MAX_TIMEOUT_MS, NULL);
		else
			take_end(words);
	}
	ping->source.scope = ping->destination.scope;
	return route_query;
}

/*
 * The id and its QP are left for the exit to free. On iWARP, freeing them can block until the
 * driver gives up its connect.
 */
int ping_main(struct words *words)
{
	struct ping ping = { .timeout_ms = DEFAULT_TIMEOUT_MS };
	struct request *route_query;

	if (take_if(words, "help"))
		return fputs(usage, stdout) < 0;
	route_query = take_arguments(words, &ping);
	output_list(NULL);
	request_run(route_query, show_first_steps, &ping);
	if (!ping.has_resolved || !run_step(&ping, STEP_PATH, resolve_route))
		return EXIT_REFUSED;
	prepare_connect(&ping);
	if (!run_step(&ping, STEP_REQUEST, send_connect))
		return EXIT_REFUSED;
	output_flush();
	LIBRDMACM(rdma_disconnect)(ping.id);
	return EXIT_OK;
}
