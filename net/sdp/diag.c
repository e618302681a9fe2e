// SPDX-License-Identifier: GPL-2.0
/* The sock_diag handler that lists SDP sockets, and the struct sdp_info that describes one. */
#include <compat/socket.h>
#include <linux/inet_diag.h>
#include <linux/sock_diag.h>

#include "iwarp/iwarp.h"
#include "link.h"
#include "namespace.h"

static_assert(SDP_DEVICE_NAME_SIZE == IB_DEVICE_NAME_MAX);

void sdp_get_info(struct sdp_sock *ssk, struct sdp_info *info)
{
	struct sdp_link *link = ssk->link;

	memset(info, 0, sizeof(*info));
	info->sent_copied = ssk->sent_copied;
	info->sent_by_read = ssk->sent_by_read;
	info->received_copied = ssk->received_copied;
	info->received_by_read = ssk->received_by_read;
	info->tcp_port = sdp_tcp_listener_port(ssk);
	if (!link)
		return;
	strscpy(info->device, link->device->name, sizeof(info->device));
	if (link->iwarp)
		info->transport = SDP_TRANSPORT_IWARP;
	else if (rdma_protocol_roce(link->device, link->port_num))
		info->transport = SDP_TRANSPORT_ROCE;
	else
		info->transport = SDP_TRANSPORT_INFINIBAND;
	info->port = link->port_num;
	info->qp_num = link->qp->qp_num;
	info->send_credits = sdp_credit_left(&link->credit);
	info->posted_buffers = link->credit.posted;
	info->buffer_size = link->resize.local_size;
	info->peer_buffer_size = link->resize.peer_size;
}

static bool sdp_diag_matches(struct sdp_sock *ssk, struct netlink_callback *cb,
			     const struct inet_diag_req_v2 *request)
{
	struct inet_diag_dump_data *data = cb->data;
	const struct inet_diag_sockid *id = &request->id;
	struct sock *sk = sdp_to_sk(ssk);

	return sk->sk_num && !ssk->reaped && !ssk->is_shared_listener &&
	       (request->idiag_states & BIT(sk->sk_state)) &&
	       (request->sdiag_family == AF_UNSPEC || request->sdiag_family == sk->sk_family) &&
	       (!id->idiag_sport || id->idiag_sport == ssk->inet.inet_sport) &&
	       (!id->idiag_dport || id->idiag_dport == sk->sk_dport) &&
	       inet_diag_bc_sk(cm_diag_filter(data), sk);
}

static int sdp_diag_fill(struct sdp_sock *ssk, struct sk_buff *skb, struct netlink_callback *cb,
			 u8 extensions, bool admin)
{
	struct sock *sk = sdp_to_sk(ssk);
	struct inet_diag_msg *msg;
	struct nlmsghdr *header;
	struct sdp_info info;

	header = nlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq,
			   cb->nlh->nlmsg_type, sizeof(*msg), NLM_F_MULTI);
	if (!header)
		return -EMSGSIZE;
	msg = nlmsg_data(header);
	memset(msg, 0, sizeof(*msg));
	inet_diag_msg_common_fill(msg, sk);
	msg->idiag_state = sk->sk_state;
	if (ssk->state == SDP_LISTENING) {
		msg->idiag_rqueue = READ_ONCE(sk->sk_ack_backlog);
		msg->idiag_wqueue = sk->sk_max_ack_backlog;
	} else {
		msg->idiag_rqueue = ssk->rx_queue.published - ssk->rx_queue.consumed;
		msg->idiag_wqueue = sdp_undelivered(ssk);
	}
	sdp_get_info(ssk, &info);
	if (inet_diag_msg_attrs_fill(sk, skb, msg, extensions,
				     sk_user_ns(NETLINK_CB(cb->skb).sk), admin) ||
	    ((extensions & BIT(INET_DIAG_INFO - 1)) &&
	     nla_put_64bit(skb, INET_DIAG_INFO, sizeof(info), &info, INET_DIAG_PAD))) {
		nlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	nlmsg_end(skb, header);
	return 0;
}

static void sdp_diag_dump(struct sk_buff *skb, struct netlink_callback *cb,
			  const struct inet_diag_req_v2 *request)
{
	bool admin = netlink_net_capable(cb->skb, CAP_NET_ADMIN);
	unsigned long index = cb->args[0];
	struct sdp_sock *ssk;
	int ret = 0;

	while (!ret && (ssk = sdp_namespace_next(sock_net(skb->sk), &index))) {
		struct sock *sk = sdp_to_sk(ssk);

		lock_sock(sk);
		/* Poll, so that the queue lengths do not count sends that have completed. */
		if (ssk->link)
			sdp_progress(ssk);
		if (sdp_diag_matches(ssk, cb, request))
			ret = sdp_diag_fill(ssk, skb, cb, request->idiag_ext, admin);
		sdp_unlock_and_reap(ssk);
		sock_put(sk);
		index += !ret;
		cond_resched();
	}
	cb->args[0] = index;
}

static int sdp_diag_dump_one(struct netlink_callback *cb, const struct inet_diag_req_v2 *request)
{
	return -EOPNOTSUPP;
}

static const struct inet_diag_handler sdp_diag_handler = {
	.dump = sdp_diag_dump,
	.dump_one = sdp_diag_dump_one,
	.idiag_type = IPPROTO_SDP,
	CM_DIAG_OWNER
};

int __init sdp_diag_init(void)
{
	return inet_diag_register(&sdp_diag_handler);
}

void sdp_diag_exit(void)
{
	inet_diag_unregister(&sdp_diag_handler);
}
