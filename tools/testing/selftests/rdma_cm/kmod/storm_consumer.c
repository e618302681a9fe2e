// SPDX-License-Identifier: GPL-2.0
/*
 * A kernel consumer that connects to itself, with fake QP numbers, and runs on
 * any connection manager. Loading it does the work, or fails; the results are
 * then in its parameters.
 */
#include <linux/inet.h>
#include <linux/module.h>
#include <rdma/rdma_cm.h>

#define PORT		7471
#define TIMEOUT_MS	80000
#define QPN_MASK	0xffffff

static char *address = "";
module_param(address, charp, 0);
MODULE_PARM_DESC(address, "IPv4 address of both ends");

static unsigned int at_once = 1;
module_param(at_once, uint, 0);
MODULE_PARM_DESC(at_once, "Connections in a batch");

static unsigned int batches = 1;
module_param(batches, uint, 0);
MODULE_PARM_DESC(batches, "Batches, one after another");

static unsigned int warm_up;
module_param(warm_up, uint, 0);
MODULE_PARM_DESC(warm_up, "Batches before the clock starts");

static unsigned int sleep_ms;
module_param(sleep_ms, uint, 0);
MODULE_PARM_DESC(sleep_ms, "Meanwhile, another listener's handler sleeps for up to this long");

static unsigned int us;
module_param(us, uint, 0444);
MODULE_PARM_DESC(us, "Result: microseconds for each connection");

static bool overtook;
module_param(overtook, bool, 0444);
MODULE_PARM_DESC(overtook, "Result: all were done while that handler slept");

/* Each server is set once by its handler, and read after its events have been counted. */
static struct connection {
	struct rdma_cm_id *client;
	struct rdma_cm_id *server;
} *connections;

static struct sockaddr_in own_addr = { .sin_family = AF_INET };
static atomic_t last_qpn, awaited;
static DECLARE_WAIT_QUEUE_HEAD(progress);
static DECLARE_COMPLETION(asleep);
static DECLARE_COMPLETION(finished);
static int failure;

static struct rdma_conn_param storm_param_with(const u32 *number)
{
	return (struct rdma_conn_param) {
		.private_data = number,
		.private_data_len = sizeof(*number),
		.qp_num = atomic_inc_return(&last_qpn) & QPN_MASK,
	};
}

static int storm_count_event(int status)
{
	if (atomic_dec_and_test(&awaited))
		wake_up(&progress);
	return status;
}

/* Always returns 0: the loading thread destroys every id, so no handler may. */
static int storm_record_status(int status)
{
	if (status) {
		WRITE_ONCE(failure, status);
		wake_up(&progress);
	}
	return 0;
}

static int storm_client_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	u32 number = (uintptr_t)id->context;
	struct rdma_conn_param param;

	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		return storm_record_status(rdma_resolve_route(id, TIMEOUT_MS));
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		param = storm_param_with(&number);
		return storm_record_status(rdma_connect_locked(id, &param));
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
		return storm_record_status(storm_count_event(rdma_accept(id, NULL)));
	case RDMA_CM_EVENT_DISCONNECTED:
		return storm_record_status(storm_count_event(event->status));
	case RDMA_CM_EVENT_TIMEWAIT_EXIT:
		return 0;
	default:
		return storm_record_status(-ECONNABORTED);
	}
}

static int storm_server_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct rdma_conn_param param;
	u32 number;

	switch (event->event) {
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		memcpy(&number, event->param.conn.private_data, sizeof(number));
		if (number >= at_once || cmpxchg(&connections[number].server, NULL, id))
			return -EINVAL;
		param = storm_param_with(&number);
		return storm_record_status(rdma_accept(id, &param));
	case RDMA_CM_EVENT_ESTABLISHED:
		return storm_count_event(0);
	case RDMA_CM_EVENT_DISCONNECTED:
		return storm_record_status(storm_count_event(rdma_disconnect(id)));
	case RDMA_CM_EVENT_TIMEWAIT_EXIT:
		return 0;
	default:
		return storm_record_status(-ECONNABORTED);
	}
}

static int storm_sleeper_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	if (event->event != RDMA_CM_EVENT_CONNECT_REQUEST)
		return 0;
	if (completion_done(&asleep))
		return -ECONNREFUSED;
	complete_all(&asleep);
	overtook = wait_for_completion_timeout(&finished, msecs_to_jiffies(sleep_ms));
	return -ECONNREFUSED;
}

static int storm_waker_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	return event->event == RDMA_CM_EVENT_REJECTED ? 0 : storm_client_event(id, event);
}

static void storm_destroy(struct rdma_cm_id **id)
{
	if (*id)
		rdma_destroy_id(*id);
	*id = NULL;
}

static int storm_create(struct rdma_cm_id **id, rdma_cm_event_handler handler, uintptr_t number)
{
	struct rdma_cm_id *new = rdma_create_id(&init_net, handler, (void *)number, RDMA_PS_TCP,
						IB_QPT_RC);

	if (IS_ERR(new))
		return PTR_ERR(new);
	*id = new;
	return 0;
}

static int storm_start_listener(struct rdma_cm_id **id, rdma_cm_event_handler handler, u16 port)
{
	struct sockaddr_in local = own_addr;

	local.sin_port = htons(port);
	return storm_create(id, handler, 0) ?: rdma_bind_addr(*id, (struct sockaddr *)&local) ?:
	       rdma_listen(*id, 0);
}

static int storm_start_client(struct rdma_cm_id **id, rdma_cm_event_handler handler, u32 number,
			      u16 port)
{
	struct sockaddr_in dst = own_addr;

	dst.sin_port = htons(port);
	return storm_create(id, handler, number) ?:
	       rdma_resolve_addr(*id, (struct sockaddr *)&own_addr, (struct sockaddr *)&dst,
				 TIMEOUT_MS);
}

static int storm_await_both_ends(void)
{
	if (!wait_event_timeout(progress, !atomic_read(&awaited) || READ_ONCE(failure),
				msecs_to_jiffies(TIMEOUT_MS)))
		return -ETIMEDOUT;
	return READ_ONCE(failure);
}

static void storm_destroy_connections(void)
{
	unsigned int i;

	for (i = 0; i < at_once; i++) {
		storm_destroy(&connections[i].client);
		storm_destroy(&connections[i].server);
		cond_resched();
	}
}

static int storm_run_batch(void)
{
	unsigned int i;
	int ret = 0;

	atomic_set(&awaited, 2 * at_once);
	for (i = 0; i < at_once && !ret; i++) {
		ret = storm_start_client(&connections[i].client, storm_client_event, i, PORT);
		cond_resched();
	}
	ret = ret ?: storm_await_both_ends();
	if (ret)
		return ret;

	atomic_set(&awaited, 2 * at_once);
	for (i = 0; i < at_once && !ret; i++) {
		ret = rdma_disconnect(connections[i].client);
		cond_resched();
	}
	ret = ret ?: storm_await_both_ends();
	if (!ret)
		storm_destroy_connections();
	return ret;
}

static int storm_run_batches(unsigned int count)
{
	int ret = 0;

	while (count-- && !ret)
		ret = storm_run_batch();
	return ret;
}

static int storm_measure(void)
{
	ktime_t start = ktime_get();
	int ret = storm_run_batches(batches);

	us = div64_u64(ktime_us_delta(ktime_get(), start), (u64)batches * at_once);
	return ret;
}

static int storm_put_to_sleep(struct rdma_cm_id **sleeper, struct rdma_cm_id **waker)
{
	int ret = storm_start_listener(sleeper, storm_sleeper_event, PORT + 1) ?:
		  storm_start_client(waker, storm_waker_event, 0, PORT + 1);

	if (!ret && !wait_for_completion_timeout(&asleep, msecs_to_jiffies(TIMEOUT_MS)))
		return -ETIMEDOUT;
	return ret;
}

static int __init storm_consumer_init(void)
{
	struct rdma_cm_id *listener = NULL, *sleeper = NULL, *waker = NULL;
	int ret;

	if (!at_once || !batches || !in4_pton(address, -1, (u8 *)&own_addr.sin_addr, -1, NULL))
		return -EINVAL;
	connections = kvcalloc(at_once, sizeof(*connections), GFP_KERNEL);
	if (!connections)
		return -ENOMEM;
	atomic_set(&last_qpn, get_random_u32());

	ret = storm_start_listener(&listener, storm_server_event, PORT) ?:
	      storm_run_batches(warm_up);
	if (!ret && sleep_ms)
		ret = storm_put_to_sleep(&sleeper, &waker);
	ret = ret ?: storm_measure();

	complete_all(&finished);
	storm_destroy(&sleeper);
	storm_destroy(&waker);
	storm_destroy(&listener);
	storm_destroy_connections();
	kvfree(connections);
	return ret;
}

static void __exit storm_consumer_exit(void)
{
}

module_init(storm_consumer_init);
module_exit(storm_consumer_exit);
MODULE_DESCRIPTION("Makes and ends many RDMA connections, and times that");
MODULE_LICENSE("GPL");
