// SPDX-License-Identifier: GPL-2.0
/* Make a connection one step at a time, and ask the kernel why a step has failed. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "connection.h"
#include "route.h"

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static uint64_t deadline_of(const struct connection *conn)
{
	return now_ns() + conn->timeout_ms * 1000000ULL;
}

/* Wait until either file is readable. Returns its position, the first if both are, or else -1. */
static int wait_readable(int first, int second, uint64_t deadline_ns)
{
	struct pollfd files[] = { { first, POLLIN, 0 }, { second, POLLIN, 0 } };
	uint64_t now = now_ns();

	if (poll(files, 2, now < deadline_ns ? (deadline_ns - now + 999999) / 1000000 : 0) <= 0)
		return -1;
	return files[0].revents ? 0 : 1;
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

/* A call has failed without the kernel's having a reason for it. Returns false. */
static bool fail_in_library(struct connection *conn, const char *action, int error)
{
	set_reason(&conn->failure, REASON_LIBRARY_FAILED);
	conn->failure.action = action;
	conn->failure.error = error;
	return false;
}

/*
 * Get the failure's reason from the id. Then look for the same failure in the namespace's
 * journal, which has more details, such as whether the peer acknowledged the request.
 */
static bool fetch_failure(struct connection *conn)
{
	struct failure *failure = &conn->failure, *known;
	const struct endpoint *peer = &failure->id_info.peer;
	struct rdma_cm_failure own = {};
	int error = errno;
	size_t count;

	if (LIBRDMACM(rdma_set_option)(conn->id, RDMA_OPTION_CM, RDMA_OPTION_CM_GET_FAILURE, &own,
				       sizeof(own)) || !reason_by_name(own.reason))
		return fail_in_library(conn, "use the device", error);
	memcpy(failure->reason, own.reason, sizeof(failure->reason));
	failure->error = own.error;
	failure->reject_code = own.reject_code;

	known = fetch_failures(&count);
	while (peer->port && count--) {
		const struct id_info *id_info = &known[count].id_info;

		if (!strcmp(known[count].reason, own.reason) && !id_info->passive &&
		    id_info->peer.port == peer->port && !strcmp(id_info->peer.text, peer->text)) {
			*failure = known[count];
			break;
		}
	}
	free(known);
	return false;
}

/* The kernel ends each step with an event, at the latest when its timeout expires. */
static bool wait_event(struct connection *conn, enum rdma_cm_event_type wanted)
{
	struct rdma_cm_event *event;
	bool good;
	int status;

	if (LIBRDMACM(rdma_get_cm_event)(conn->id->channel, &event))
		return fetch_failure(conn);
	good = event->event == wanted;
	status = event->status;
	LIBRDMACM(rdma_ack_cm_event)(event);
	errno = status < 0 ? -status : ECONNABORTED;
	return good || fetch_failure(conn);
}

bool connection_has_event(const struct connection *conn)
{
	return !wait_readable(conn->id->channel->fd, -1, 0);
}

bool connection_open(struct connection *conn)
{
	struct rdma_event_channel *channel = LIBRDMACM(rdma_create_event_channel)();

	if (!channel)
		return fail_in_library(conn, "start", errno);
	if (!LIBRDMACM(rdma_create_id)(channel, &conn->id, NULL, RDMA_PS_TCP))
		return true;
	fail_in_library(conn, "create an id", errno);
	LIBRDMACM(rdma_destroy_event_channel)(channel);
	return false;
}

void connection_disconnect(struct connection *conn)
{
	if (conn->needs_disconnect)
		LIBRDMACM(rdma_disconnect)(conn->id);
	conn->needs_disconnect = false;
}

void connection_close(struct connection *conn)
{
	struct rdma_event_channel *channel;

	if (!conn->id)
		return;
	connection_disconnect(conn);
	if (conn->id->qp)
		LIBRDMACM(rdma_destroy_qp)(conn->id);
	if (conn->mr)
		LIBIBVERBS(ibv_dereg_mr)(conn->mr);
	if (conn->cq)
		LIBIBVERBS(ibv_destroy_cq)(conn->cq);
	if (conn->completions)
		LIBIBVERBS(ibv_destroy_comp_channel)(conn->completions);
	free(conn->buffer);
	channel = conn->id->channel;
	LIBRDMACM(rdma_destroy_id)(conn->id);
	LIBRDMACM(rdma_destroy_event_channel)(channel);
	*conn = (struct connection) { .timeout_ms = conn->timeout_ms };
}

bool connection_resolve_address(struct connection *conn, const struct address *source,
				const struct address *destination, unsigned int port)
{
	struct sockaddr_storage from, to;

	set_endpoint(&conn->failure.id_info.peer, destination, port);
	if (LIBRDMACM(rdma_resolve_addr)(conn->id, socket_address(&from, source, 0),
					 socket_address(&to, destination, port), conn->timeout_ms))
		return fetch_failure(conn);
	return wait_event(conn, RDMA_CM_EVENT_ADDR_RESOLVED);
}

bool connection_resolve_route(struct connection *conn)
{
	if (LIBRDMACM(rdma_resolve_route)(conn->id, conn->timeout_ms))
		return fetch_failure(conn);
	return wait_event(conn, RDMA_CM_EVENT_ROUTE_RESOLVED);
}

/*
 * Even a connection without data needs a real QP. An invented QP number might be that of a live
 * connection, which the peer would then tear down as stale.
 */
bool connection_create_qp(struct connection *conn)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.cap = { .max_send_wr = 2, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
		.sq_sig_all = 1,
	};
	struct ibv_context *verbs = conn->id->verbs;

	conn->completions = LIBIBVERBS(ibv_create_comp_channel)(verbs);
	if (conn->completions)
		conn->cq = LIBIBVERBS(ibv_create_cq)(verbs, 4, NULL, conn->completions, 0);
	attr.send_cq = conn->cq;
	attr.recv_cq = conn->cq;
	if (!conn->cq || LIBRDMACM(rdma_create_qp)(conn->id, NULL, &attr))
		return fail_in_library(conn, "create a queue pair", errno);
	conn->buffer = check_alloc(calloc(1, CONNECTION_BUFFER_SIZE));
	conn->mr = LIBIBVERBS(ibv_reg_mr)(conn->id->pd, conn->buffer, CONNECTION_BUFFER_SIZE,
					  IBV_ACCESS_LOCAL_WRITE);
	return conn->mr || fail_in_library(conn, "register memory", errno);
}

static bool is_iwarp(const struct connection *conn)
{
	return conn->id->verbs->device->transport_type == IBV_TRANSPORT_IWARP;
}

/* We post no receive, so a server that sends first has to go on trying, or its QP would fail. */
bool connection_request(struct connection *conn)
{
	struct rdma_conn_param param = { .retry_count = 7, .rnr_retry_count = 7 };

	if (LIBRDMACM(rdma_set_option)(conn->id, RDMA_OPTION_CM, RDMA_OPTION_CM_CONNECT_TIMEOUT,
				       &conn->timeout_ms, sizeof(conn->timeout_ms)))
		return fail_in_library(conn, "set the timeout", errno);
	if (LIBRDMACM(rdma_connect)(conn->id, &param))
		return fetch_failure(conn);
	/* An iWARP driver uses the QP until its connect ends, which a disconnect waits for. */
	conn->needs_disconnect = is_iwarp(conn);
	return true;
}

bool connection_wait_established(struct connection *conn)
{
	bool good = wait_event(conn, RDMA_CM_EVENT_ESTABLISHED);

	if (good || reason_by_name(conn->failure.reason) != REASON_CONNECT_TIMEOUT)
		conn->needs_disconnect = good;
	conn->is_established = good;
	return good;
}

bool connection_listen(struct connection *conn, const struct address *address)
{
	struct sockaddr_storage storage;

	if (LIBRDMACM(rdma_bind_addr)(conn->id, socket_address(&storage, address, 0)))
		return fetch_failure(conn);
	/* The port is at the same place in both families. */
	set_endpoint(&conn->failure.id_info.local, address,
		     ntohs(conn->id->route.addr.src_sin.sin_port));
	return !LIBRDMACM(rdma_listen)(conn->id, 1) || fetch_failure(conn);
}

static bool same_ip(const struct sockaddr *first, const struct sockaddr *second)
{
	struct address a = address_of_socket(first), b = address_of_socket(second);

	return a.size == b.size && !memcmp(a.bytes, b.bytes, a.size);
}

/* Returns NULL if the next event is not the request of @client. That of a stranger is refused. */
static struct rdma_cm_id *take_request(struct connection *listener, struct connection *client)
{
	struct rdma_cm_event *event;
	struct rdma_cm_id *id;

	if (LIBRDMACM(rdma_get_cm_event)(listener->id->channel, &event))
		return NULL;
	id = event->event == RDMA_CM_EVENT_CONNECT_REQUEST ? event->id : NULL;
	LIBRDMACM(rdma_ack_cm_event)(event);
	/* Compare no ports: a port mapper changes them. */
	if (!id || same_ip(&client->id->route.addr.src_addr, &id->route.addr.dst_addr))
		return id;
	LIBRDMACM(rdma_destroy_id)(id);
	return NULL;
}

static struct ibv_sge buffer_sge(const struct connection *conn, uint32_t size)
{
	return (struct ibv_sge) { (uintptr_t)conn->buffer, size, conn->mr->lkey };
}

bool connection_accept(struct connection *listener, struct connection *client,
		       struct connection *server)
{
	struct rdma_conn_param param = { .rnr_retry_count = 7 };
	struct ibv_recv_wr receive = { .num_sge = 1 }, *bad;
	struct rdma_event_channel *channel;
	struct ibv_sge sge;
	int error;

	while (!server->id) {
		if (wait_readable(listener->id->channel->fd, client->id->channel->fd,
				  deadline_of(client))) {
			connection_wait_established(client);
			server->failure = client->failure;
			return false;
		}
		server->id = take_request(listener, client);
	}
	channel = LIBRDMACM(rdma_create_event_channel)();
	if (!channel || LIBRDMACM(rdma_migrate_id)(server->id, channel))
		die(EXIT_REFUSED, NULL, "cannot make an event channel: %s", strerror(errno));
	if (!connection_create_qp(server))
		return false;
	sge = buffer_sge(server, CONNECTION_BUFFER_SIZE);
	receive.sg_list = &sge;
	error = ibv_post_recv(server->id->qp, &receive, &bad);
	if (error)
		return fail_in_library(server, "post a receive", error);
	return !LIBRDMACM(rdma_accept)(server->id, &param) || fetch_failure(server);
}

bool connection_qp_attr(struct connection *conn, enum ibv_qp_state state, struct ibv_qp_attr *attr,
			int *mask)
{
	*attr = (struct ibv_qp_attr) { .qp_state = state };
	return !LIBRDMACM(rdma_init_qp_attr)(conn->id, attr, mask);
}

/* librdmacm's copy of the path is from before the connect, so ask the QP once that is connected. */
uint32_t connection_path_mtu(struct connection *conn)
{
	struct ibv_qp_init_attr init_attr;
	struct ibv_qp_attr attr;

	if (is_iwarp(conn) || !conn->id->route.num_paths)
		return 0;
	if (!conn->is_established ||
	    LIBIBVERBS(ibv_query_qp)(conn->id->qp, &attr, IBV_QP_PATH_MTU, &init_attr))
		attr.path_mtu = conn->id->route.path_rec->mtu;
	return 128 << attr.path_mtu;
}

int connection_wait_completion(struct connection *conn)
{
	uint64_t deadline = deadline_of(conn);
	struct ibv_cq *cq;
	struct ibv_wc wc;
	void *context;

	for (;;) {
		ibv_req_notify_cq(conn->cq, 0);
		if (ibv_poll_cq(conn->cq, 1, &wc) > 0)
			return wc.status;
		switch (wait_readable(conn->completions->fd, conn->id->channel->fd, deadline)) {
		case -1:
			return WAIT_TIMED_OUT;
		case 1:
			return WAIT_DISCONNECTED;
		}
		if (!LIBIBVERBS(ibv_get_cq_event)(conn->completions, &cq, &context))
			LIBIBVERBS(ibv_ack_cq_events)(cq, 1);
	}
}

int connection_transmit(struct connection *conn, enum ibv_wr_opcode opcode, uint32_t size)
{
	struct ibv_sge sge = buffer_sge(conn, size);
	struct ibv_send_wr request = { .opcode = opcode, .sg_list = &sge, .num_sge = !!size }, *bad;

	if (ibv_post_send(conn->id->qp, &request, &bad))
		return IBV_WC_LOC_QP_OP_ERR;
	return connection_wait_completion(conn);
}
