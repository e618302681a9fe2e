// SPDX-License-Identifier: GPL-2.0
/*
 * While this module is loaded it holds one id, which is restricted to a type of node and either
 * listens on an address or resolves one. If a call fails, so does the load.
 */
#include <compat/exports.h>
#include <linux/inet.h>
#include <linux/module.h>

#define PORT		"7500"
#define TIMEOUT_MS	5000

static u8 node_type;
module_param(node_type, byte, 0);
static char *address;
module_param(address, charp, 0);
static bool resolve;
module_param(resolve, bool, 0);
static unsigned int requests;
module_param(requests, uint, 0444);

static struct rdma_cm_id *id;
static DECLARE_COMPLETION(resolved);
static int status;

static int node_type_handler(struct rdma_cm_id *from, struct rdma_cm_event *event)
{
	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST) {
		requests++;
		return -ECONNREFUSED;
	}
	status = event->status;
	complete(&resolved);
	return 0;
}

static int __init node_type_bind_or_resolve(struct sockaddr *where)
{
	int ret;

	if (!resolve)
		return rdma_bind_addr(id, where) ?: rdma_listen(id, 1);
	ret = rdma_resolve_addr(id, NULL, where, TIMEOUT_MS);
	if (ret)
		return ret;
	wait_for_completion(&resolved);
	return status;
}

static int __init node_type_consumer_init(void)
{
	struct sockaddr_storage where = {};
	int ret;

	if (!address || inet_pton_with_scope(&init_net, AF_UNSPEC, address, PORT, &where))
		return -EBADMSG;
	id = rdma_create_id(&init_net, node_type_handler, NULL, RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(id))
		return PTR_ERR(id);
	ret = rdma_restrict_node_type(id, node_type) ?:
		      node_type_bind_or_resolve((struct sockaddr *)&where);
	if (ret) {
		rdma_destroy_id(id);
		return ret;
	}
	WARN(!rdma_restrict_node_type(id, RDMA_NODE_UNSPECIFIED), "a bound id changed its type");
	return 0;
}

static void __exit node_type_consumer_exit(void)
{
	rdma_destroy_id(id);
}

module_init(node_type_consumer_init);
module_exit(node_type_consumer_exit);
MODULE_DESCRIPTION("Holds an id that is restricted to one type of node");
MODULE_LICENSE("GPL");
