// SPDX-License-Identifier: GPL-2.0
/*
 * Wrappers for connect and accept. Each claims its QP first, because siw would take a QP that
 * another connection is using.
 */

/*
 * Replaces sock_create() for a connect or a listen, since siw ignores the id's type of service.
 * A listener passes it on to the sockets that it accepts.
 */
static int siw_create_socket(struct iw_cm_id *id, int family, int type, int protocol,
			     struct socket **sock)
{
	int ret = sock_create(family, type, protocol, sock);
	int tos = id->tos;
	sockptr_t value;

	if (ret || !tos)
		return ret;
	/* An IPv6 listener can have IPv4 clients, so it needs both. Neither refuses a byte. */
	value = KERNEL_SOCKPTR(&tos);
	(*sock)->ops->setsockopt(*sock, SOL_IP, IP_TOS, value, sizeof(tos));
	if (family == AF_INET6)
		(*sock)->ops->setsockopt(*sock, SOL_IPV6, IPV6_TCLASS, value, sizeof(tos));
	return 0;
}

int siw_guarded_connect(struct iw_cm_id *id, struct iw_cm_conn_param *params)
{
	struct siw_qp *qp = siw_qp_claim(id->device, params->qpn);
	int ret;

	if (!qp)
		return -EINVAL;
	ret = siw_connect(id, params);
	siw_qp_unclaim(qp);
	return ret;
}

/*
 * Replaces kernel_sendmsg() for an MPA Request or Reply. @iov begins with the endpoint's mpa.hdr.
 */
static int siw_send_mpa_frame(struct socket *sock, struct msghdr *msg, struct kvec *iov,
			      size_t count, size_t len)
{
	struct siw_cep *cep = sk_to_cep(sock->sk);
	int ret;

	/* Correct pd_len: siw adds IRD and ORD to the private data's length in only eight bits. */
	cep->mpa.hdr.params.pd_len = cpu_to_be16(len - sizeof(cep->mpa.hdr));
	msg->msg_flags |= MSG_NOSIGNAL;
	ret = kernel_sendmsg(sock, msg, iov, count, len);
	if (ret == len || cep->state != SIW_EPSTATE_RDMA_MODE)
		return ret;
	/*
	 * If the accept failed now, siw would free the socket and leave the QP in RTS, still
	 * sending on it. So report success, and end the connection as if it had broken just after
	 * the Reply.
	 */
	siw_qp_cm_drop(cep->qp, 1);
	return 0;
}

static bool siw_client_has_reset(struct siw_cep *cep)
{
	bool has_reset;

	siw_cep_set_inuse(cep);
	has_reset = !cep->sock || READ_ONCE(cep->sock->sk->sk_state) == TCP_CLOSE;
	siw_cep_set_free(cep);
	return has_reset;
}

/* An accept that fails must still use up the request, so reject it. */
static int siw_fail_accept(struct iw_cm_id *id, int error)
{
	siw_reject(id, NULL, 0);
	return error;
}

int siw_guarded_accept(struct iw_cm_id *id, struct iw_cm_conn_param *params)
{
	struct siw_cep *cep = id->provider_data;
	struct siw_qp *qp;
	int ret;

	if (siw_client_has_reset(cep))
		return siw_fail_accept(id, -ECONNRESET);
	qp = siw_qp_claim(id->device, params->qpn);
	if (!qp)
		return siw_fail_accept(id, -EINVAL);

	siw_cep_get(cep);
	ret = siw_accept(id, params);
	/*
	 * siw sends its Reply before it installs the data callback. Data that came in between would
	 * otherwise stay unread until more arrives.
	 */
	siw_cep_replay_callbacks(cep);
	siw_cep_put(cep);
	siw_qp_unclaim(qp);
	return ret;
}
