// SPDX-License-Identifier: GPL-2.0
/*
 * A kernel consumer whose connect or connection is meant to fail. It connects once as it loads,
 * and leaves what rdma_get_failure() returned to its handler in the parameter "outcome".
 */
#include <linux/inet.h>
#include <linux/module.h>
#include <rdma/rdma_cm_failure.h>
#include <rdma/rdma_cm_timeout.h>

#define RESOLVE_MS	2000
#define WAIT_LIMIT	(30 * HZ)
#define FAKE_QPN	0xfedcba

static char *address = "";
module_param(address, charp, 0);
MODULE_PARM_DESC(address, "IPv4 address to connect to");

static ushort port = 7471;
module_param(port, ushort, 0);
MODULE_PARM_DESC(port, "Its port");

static unsigned int timeout_ms;
module_param(timeout_ms, uint, 0);
MODULE_PARM_DESC(timeout_ms, "The id's connect timeout");

static int keepalive_ms;
module_param(keepalive_ms, int, 0);
MODULE_PARM_DESC(keepalive_ms, "The id's keepalive period");

static char outcome[128];
module_param_string(outcome, outcome, sizeof(outcome), 0444);
MODULE_PARM_DESC(outcome, "Result: status, reason, step, remote and reject code");

static DECLARE_COMPLETION(done);

static void failure_consumer_record_outcome(struct rdma_cm_id *id, int status)
{
	struct rdma_cm_failure failure;

	if (!rdma_get_failure(id, &failure))
		strscpy(failure.reason, "no failure", sizeof(failure.reason));
	snprintf(outcome, sizeof(outcome), "%d %s step %u remote %u code %u", status,
		 failure.reason, failure.step, failure.remote, failure.reject_code);
	complete(&done);
}

static int failure_consumer_handler(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct rdma_conn_param param = { .qp_num = FAKE_QPN };
	int status = event->status;

	if (event->event == RDMA_CM_EVENT_ADDR_RESOLVED)
		status = rdma_resolve_route(id, RESOLVE_MS);
	else if (event->event == RDMA_CM_EVENT_ROUTE_RESOLVED)
		status = rdma_connect_locked(id, &param);
	else if (event->event == RDMA_CM_EVENT_CONNECT_RESPONSE)
		status = rdma_accept(id, NULL);
	if (status)
		failure_consumer_record_outcome(id, status);
	return 0;
}

static int __init failure_consumer_init(void)
{
	struct sockaddr_in peer = { .sin_family = AF_INET, .sin_port = htons(port) };
	struct rdma_cm_id *id;
	int ret;

	if (!in4_pton(address, -1, (u8 *)&peer.sin_addr, -1, NULL))
		return -EINVAL;
	id = rdma_create_id(&init_net, failure_consumer_handler, NULL, RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(id))
		return PTR_ERR(id);
	ret = rdma_set_connect_timeout(id, timeout_ms) ?: rdma_set_keepalive(id, keepalive_ms) ?:
	      rdma_resolve_addr(id, NULL, (struct sockaddr *)&peer, RESOLVE_MS);
	if (ret)
		failure_consumer_record_outcome(id, ret);
	ret = wait_for_completion_timeout(&done, WAIT_LIMIT) ? 0 : -ETIMEDOUT;
	rdma_destroy_id(id);
	return ret;
}

static void __exit failure_consumer_exit(void)
{
}

module_init(failure_consumer_init);
module_exit(failure_consumer_exit);
MODULE_DESCRIPTION("Asks an RDMA id why its connect has failed");
MODULE_LICENSE("GPL");
