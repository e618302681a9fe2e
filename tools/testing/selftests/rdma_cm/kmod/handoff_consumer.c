// SPDX-License-Identifier: GPL-2.0
/*
 * Both ends of a socket handoff in the kernel, in the order of SDP: the side
 * that connects is the Responder and says hello as its last streaming message,
 * and the other answers with a Send. The module loads only if all of it works.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <compat/kernel.h>
#include <linux/inet.h>
#include <linux/module.h>
#include <net/sock.h>
#include <rdma/rdma_cm_handoff.h>

#define TIMEOUT_MS	5000
#define HELLO	"hello"
#define ANSWER	"hello to you"

#define CHECK(condition)	handoff_test_check(condition, __LINE__)

static char *address;
module_param(address, charp, 0);
MODULE_PARM_DESC(address, "a local IP address on an iWARP device");

/* Each field is written by one thread at a time, in the order that the completions give. */
struct end {
	struct socket *sock;
	struct rdma_cm_id *id;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_cqe cqe;
	struct completion established;
	struct completion transferred;
	struct completion disconnected;
	char buffer[sizeof(ANSWER)];
};

static struct sockaddr_storage host;
static bool failed;

static bool handoff_test_check(bool condition, int line)
{
	if (!condition) {
		pr_err("the check in line %d failed\n", line);
		WRITE_ONCE(failed, true);
	}
	return condition;
}

static bool handoff_test_completes(struct completion *completion)
{
	return wait_for_completion_timeout(completion, msecs_to_jiffies(TIMEOUT_MS));
}

static void handoff_test_transfer_done(struct ib_cq *cq, struct ib_wc *wc)
{
	if (wc->status == IB_WC_SUCCESS)
		complete(&container_of(wc->wr_cqe, struct end, cqe)->transferred);
}

static bool handoff_test_add_qp(struct end *end)
{
	struct ib_qp_init_attr attr = {
		.cap = { .max_send_wr = 2, .max_recv_wr = 2, .max_send_sge = 1, .max_recv_sge = 1 },
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.qp_type = IB_QPT_RC,
	};

	end->pd = ib_alloc_pd(end->id->device, 0);
	end->cq = ib_alloc_cq(end->id->device, NULL, 4, 0, IB_POLL_WORKQUEUE);
	attr.send_cq = end->cq;
	attr.recv_cq = end->cq;
	return CHECK(!IS_ERR(end->pd) && !IS_ERR(end->cq)) &&
	       CHECK(!rdma_create_qp(end->id, end->pd, &attr));
}

/* A soft device needs no unmapping. */
static bool handoff_test_post(struct end *end, bool send)
{
	struct ib_sge sge = {
		.addr = ib_dma_map_single(end->id->device, end->buffer, sizeof(end->buffer),
					  DMA_BIDIRECTIONAL),
		.length = sizeof(end->buffer),
		.lkey = end->pd->local_dma_lkey,
	};
	struct ib_send_wr out = { .wr_cqe = &end->cqe, .sg_list = &sge, .num_sge = 1 };
	struct ib_recv_wr in = { .wr_cqe = &end->cqe, .sg_list = &sge, .num_sge = 1 };

	out.opcode = IB_WR_SEND;
	return !(send ? ib_post_send(end->id->qp, &out, NULL) :
			ib_post_recv(end->id->qp, &in, NULL));
}

static int handoff_test_receive_hello(struct socket *sock, int flags)
{
	char hello[sizeof(HELLO)] = {};
	struct kvec vec = { hello, sizeof(hello) };
	struct msghdr msg = {};

	sock->sk->sk_rcvtimeo = msecs_to_jiffies(TIMEOUT_MS);
	return kernel_recvmsg(sock, &msg, &vec, 1, sizeof(hello), flags | MSG_WAITALL) ==
	       sizeof(hello) && !memcmp(hello, HELLO, sizeof(hello));
}

/*
 * This runs in the event handler. A refused handoff leaves the socket, and the unread hello,
 * with us.
 */
static void handoff_test_initiate(struct end *end)
{
	struct rdma_handoff_param param = { .sock = end->sock, .role = RDMA_HANDOFF_INITIATOR };
	struct rdma_conn_param conn_param = {};

	if (!CHECK(handoff_test_receive_hello(end->sock, MSG_PEEK)) ||
	    !CHECK(rdma_handoff(end->id, &param) == -ENOTEMPTY) ||
	    !CHECK(handoff_test_receive_hello(end->sock, 0)))
		return;
	end->sock->sk->sk_user_data = end;
	CHECK(rdma_handoff(end->id, &param) == -EBUSY);
	end->sock->sk->sk_user_data = NULL;
	if (!handoff_test_add_qp(end) || !CHECK(!rdma_handoff(end->id, &param)))
		return;
	end->sock = NULL;
	CHECK(!rdma_connect_locked(end->id, &conn_param));
}

static int handoff_test_handler(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct rdma_conn_param conn_param = {};
	struct end *end = id->context;

	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		CHECK(!rdma_resolve_route(id, TIMEOUT_MS));
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		handoff_test_initiate(end);
		break;
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		end->id = id;
		CHECK(handoff_test_add_qp(end) && handoff_test_post(end, false) &&
		      !rdma_accept(id, &conn_param));
		break;
	case RDMA_CM_EVENT_ESTABLISHED:
		complete(&end->established);
		break;
	default:
		CHECK(event->event == RDMA_CM_EVENT_DISCONNECTED);
		complete(&end->disconnected);
	}
	return 0;
}

static bool handoff_test_open_tcp(struct end *client, struct end *server)
{
	struct sockaddr_storage bound;
	struct socket *listener;
	bool done;

	if (sock_create_kern(&init_net, host.ss_family, SOCK_STREAM, 0, &listener))
		return false;
	done = !kernel_bind(listener, (struct cm_sockaddr *)&host, sizeof(host)) &&
	       !kernel_listen(listener, 1) &&
	       kernel_getsockname(listener, (struct sockaddr *)&bound) > 0 &&
	       !sock_create_kern(&init_net, host.ss_family, SOCK_STREAM, 0, &client->sock) &&
	       !kernel_connect(client->sock, (struct cm_sockaddr *)&bound, sizeof(bound), 0) &&
	       !kernel_accept(listener, &server->sock, 0);
	sock_release(listener);
	return done;
}

static void handoff_test_convert(struct rdma_cm_id *listener, struct end *client,
				 struct end *server)
{
	struct sockaddr *own = (struct sockaddr *)&host;
	struct rdma_handoff_param param = {
		.sock = client->sock,
		.role = RDMA_HANDOFF_RESPONDER,
		.last_message = HELLO,
		.last_message_len = sizeof(HELLO),
	};

	if (!CHECK(!rdma_bind_addr(listener, own)) || !CHECK(!rdma_handoff(listener, &param)))
		return;
	client->sock = NULL;
	if (!CHECK(!rdma_resolve_addr(server->id, own, own, TIMEOUT_MS)) ||
	    !CHECK(handoff_test_completes(&server->established) &&
		   handoff_test_completes(&client->established)))
		return;
	strscpy(server->buffer, ANSWER, sizeof(server->buffer));
	CHECK(handoff_test_post(server, true) && handoff_test_completes(&server->transferred) &&
	      handoff_test_completes(&client->transferred));
	CHECK(!memcmp(client->buffer, ANSWER, sizeof(ANSWER)));
	CHECK(!rdma_disconnect(client->id));
	CHECK(handoff_test_completes(&client->disconnected) &&
	      handoff_test_completes(&server->disconnected));
}

static void handoff_test_init_end(struct end *end)
{
	end->cqe.done = handoff_test_transfer_done;
	init_completion(&end->established);
	init_completion(&end->transferred);
	init_completion(&end->disconnected);
}

static void handoff_test_destroy_end(struct end *end)
{
	if (!IS_ERR_OR_NULL(end->id)) {
		rdma_destroy_qp(end->id);
		rdma_destroy_id(end->id);
	}
	if (!IS_ERR_OR_NULL(end->cq))
		ib_free_cq(end->cq);
	if (!IS_ERR_OR_NULL(end->pd))
		ib_dealloc_pd(end->pd);
	if (end->sock)
		sock_release(end->sock);
}

static int __init handoff_consumer_init(void)
{
	struct end *client, *server;
	struct rdma_cm_id *listener;

	if (!address || inet_pton_with_scope(&init_net, AF_UNSPEC, address, NULL, &host))
		return -EINVAL;
	client = kcalloc(2, sizeof(*client), GFP_KERNEL);
	if (!client)
		return -ENOMEM;
	server = client + 1;
	handoff_test_init_end(client);
	handoff_test_init_end(server);
	listener = rdma_create_id(&init_net, handoff_test_handler, client, RDMA_PS_TCP, IB_QPT_RC);
	server->id =
		rdma_create_id(&init_net, handoff_test_handler, server, RDMA_PS_TCP, IB_QPT_RC);
	if (CHECK(!IS_ERR(listener) && !IS_ERR(server->id)) &&
	    CHECK(handoff_test_open_tcp(client, server)))
		handoff_test_convert(listener, client, server);
	if (!IS_ERR(listener))
		rdma_destroy_id(listener);
	handoff_test_destroy_end(server);
	handoff_test_destroy_end(client);
	kfree(client);
	return failed ? -EIO : 0;
}

static void __exit handoff_consumer_exit(void)
{
}

module_init(handoff_consumer_init);
module_exit(handoff_consumer_exit);
MODULE_DESCRIPTION("A test of socket handoff by a kernel consumer");
MODULE_LICENSE("GPL");
