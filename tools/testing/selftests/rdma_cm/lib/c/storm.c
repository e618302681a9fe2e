// SPDX-License-Identifier: GPL-2.0
/* Opens and closes many connections at once; see storm.h. */
#include <time.h>

#include "storm.h"

static void add_qp(struct rdma_cm_id *id, struct ibv_cq **cq)
{
	if (!*cq)
		*cq = ibv_create_cq(id->verbs, FIRST_CQ_ENTRIES, NULL, NULL, 0);
	id_add_qp_on(id, *cq);
}

static void destroy(struct rdma_cm_id *id)
{
	/* Not rdma_destroy_qp(), which may take the shared CQ with it. */
	if (id->qp)
		CHECK_EQ(ibv_destroy_qp(id->qp), 0);
	CHECK_OK(rdma_destroy_id(id));
}

static struct rdma_conn_param numbered_param(const void *number)
{
	struct rdma_conn_param param = conn_param(sizeof(int));

	param.private_data = number;
	return param;
}

static int number_in(const struct event *ev)
{
	int number;

	memcpy(&number, ev->data, sizeof(number));
	return number;
}

static __noreturn void unexpected(const char *who, struct event *ev)
{
	fail(HERE, "%s got %s with status %d", who, rdma_event_str(ev->type), ev->status);
}

static void add_one(struct storm *storm, int *total)
{
	pthread_mutex_lock(&storm->lock);
	(*total)++;
	pthread_cond_signal(&storm->changed);
	pthread_mutex_unlock(&storm->lock);
}

static void *serve(void *arg)
{
	struct storm *storm = arg;

	for (;;) {
		struct event ev = next_event(HERE, storm->listener->channel, FOREVER);
		struct rdma_conn_param param;

		if (ev.status)
			unexpected("the server", &ev);
		switch (ev.type) {
		case RDMA_CM_EVENT_CONNECT_REQUEST:
			if (storm->real_qps)
				add_qp(ev.id, &storm->server_cq);
			param = numbered_param(ev.data);
			ev.id->context = (void *)(intptr_t)number_in(&ev);
			storm->requests++;
			CHECK_OK(rdma_accept(ev.id, &param));
			break;
		case RDMA_CM_EVENT_ESTABLISHED:
			if (storm->arrivals)
				storm->arrivals[(intptr_t)ev.id->context] = now_us();
			add_one(storm, &storm->established);
			break;
		case RDMA_CM_EVENT_DISCONNECTED:
			CHECK_OK(rdma_disconnect(ev.id));
			destroy(ev.id);
			add_one(storm, &storm->closed);
			break;
		default:
			unexpected("the server", &ev);
		}
	}
	return NULL;
}

static void await_server(struct storm *storm, const int *total, int want)
{
	struct timespec deadline = { .tv_sec = time(NULL) + STORM_TIMEOUT_MS / 1000 };

	if (!storm->listener)
		return;
	pthread_mutex_lock(&storm->lock);
	while (*total < want && !pthread_cond_timedwait(&storm->changed, &storm->lock, &deadline))
		;
	CHECK_EQ(*total, want);
	CHECK_EQ(storm->requests, storm->opened);
	pthread_mutex_unlock(&storm->lock);
}

struct storm *storm_of_clients(union addr src, union addr dst, bool real_qps)
{
	struct storm *storm = calloc(1, sizeof(*storm));

	CHECK(storm);
	storm->real_qps = real_qps;
	storm->wait_ms = FOREVER;
	storm->channel = channel_new();
	storm->src = src;
	storm->dst = dst;
	return storm;
}

struct storm *storm_new(union addr src, union addr dst, int backlog, bool real_qps)
{
	struct storm *storm = storm_of_clients(src, dst, real_qps);
	pthread_t thread;

	storm->listener = id_bound(RDMA_PS_TCP, dst);
	CHECK_OK(rdma_listen(storm->listener, backlog));
	storm->dst = id_local(storm->listener);
	pthread_mutex_init(&storm->lock, NULL);
	pthread_cond_init(&storm->changed, NULL);
	CHECK_EQ(pthread_create(&thread, NULL, serve, storm), 0);
	return storm;
}

/* Returns true once the client is established. */
static bool step_client(struct storm *storm, struct event *ev)
{
	int number = (intptr_t)ev->id->context;
	struct rdma_conn_param param;

	if (ev->status)
		unexpected("a client", ev);
	switch (ev->type) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		CHECK_OK(rdma_resolve_route(ev->id, STORM_TIMEOUT_MS));
		return false;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		if (storm->real_qps)
			add_qp(ev->id, &storm->client_cq);
		param = numbered_param(&number);
		CHECK_OK(rdma_connect(ev->id, &param));
		return false;
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
		CHECK_OK(rdma_establish(ev->id));
		break;
	case RDMA_CM_EVENT_ESTABLISHED:
		break;
	default:
		unexpected("a client", ev);
	}
	CHECK_MEM(ev->data, &number, sizeof(number));
	return true;
}

void storm_start(struct storm *storm, int count)
{
	intptr_t first = storm->count;

	storm->count += count;
	storm->opened += count;
	storm->pending += count;
	storm->clients = reallocarray(storm->clients, storm->count, sizeof(*storm->clients));
	CHECK(storm->clients);
	for (intptr_t i = first; i < storm->count; i++) {
		struct rdma_cm_id **id = &storm->clients[i];
		union addr dst = storm->dst;

		if (storm->destinations)
			dst.in.sin_addr.s_addr = htonl(ntohl(dst.in.sin_addr.s_addr) +
						       i / storm->in_a_row % storm->destinations);
		CHECK_OK(rdma_create_id(storm->channel, id, (void *)i, RDMA_PS_TCP));
		CHECK_OK(rdma_resolve_addr(*id, &storm->src.sa, &dst.sa, STORM_TIMEOUT_MS));
	}
}

void storm_step(struct storm *storm)
{
	struct event ev = next_event(HERE, storm->channel, storm->wait_ms);

	storm->pending -= step_client(storm, &ev);
}

void storm_open(struct storm *storm, int count)
{
	storm_start(storm, count);
	while (storm->pending)
		storm_step(storm);
	await_server(storm, &storm->established, storm->opened);
}

void storm_close(struct storm *storm, int count)
{
	storm->count -= count;
	for (int i = 0; i < count; i++)
		CHECK_OK(rdma_disconnect(storm->clients[storm->count + i]));
	for (int i = 0; i < count; i++) {
		struct event ev = next_event(HERE, storm->channel, storm->wait_ms);

		check_event(HERE, ev.type, ev.status, RDMA_CM_EVENT_DISCONNECTED, 0);
		destroy(ev.id);
	}
	await_server(storm, &storm->closed, storm->opened - storm->count);
}
