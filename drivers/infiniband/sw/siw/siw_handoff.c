// SPDX-License-Identifier: GPL-2.0
/* siw's struct iw_handoff_ops: taking over a TCP socket on which iw_cm has run the MPA start-up. */

#ifdef SIW_HAVE_SHASH
#define SIW_CAN_CRC (!!siw_crypto_shash)
#else
#define SIW_CAN_CRC true
#endif

/* The number of work items that siw gives any other connection's endpoint. */
#define SIW_HANDOFF_WORK_ITEMS 4

static int siw_handoff_query(struct ib_device *device, const struct sock *sk,
			     struct iw_mpa_abilities *abilities)
{
	struct siw_device *sdev = to_siw_dev(device);

	/* With more TCP options in each segment, the minimum MSS leaves siw no room for data. */
	if (tcp_sk(sk)->tcp_header_len > sizeof(struct tcphdr) + TCPOLEN_TSTAMP_ALIGNED)
		return -EOPNOTSUPP;
	abilities->max_ird = sdev->attrs.max_ird;
	abilities->max_ord = sdev->attrs.max_ord;
	abilities->rtr = IW_MPA_RTR_WRITE | IW_MPA_RTR_READ;
	abilities->can_crc = SIW_CAN_CRC;
	abilities->needs_crc = mpa_crc_required;
	return 0;
}

static int siw_handoff_qp_to_rts(struct siw_qp *qp, const struct iw_handoff *handoff)
{
	struct siw_qp_attrs attrs = {
		.state = SIW_QP_STATE_RTS,
		.flags = handoff->terms.crc ? SIW_MPA_CRC : 0,
		.irq_size = handoff->terms.ird,
		.orq_size = handoff->terms.ord,
		.sk = handoff->sock,
	};

	if (qp->attrs.state > SIW_QP_STATE_RTR)
		return -EINVAL;
	return siw_qp_modify(qp, &attrs, SIW_QP_ATTR_STATE | SIW_QP_ATTR_LLP_HANDLE |
			     SIW_QP_ATTR_IRD | SIW_QP_ATTR_ORD | SIW_QP_ATTR_MPA);
}

/* Attach the socket. Its lock holds back new callbacks until the missed ones have been replayed. */
static void siw_handoff_start(struct siw_cep *cep, const struct iw_handoff *handoff)
{
	struct sock *sk = handoff->sock->sk;
	u8 rtr = handoff->terms.rtr;

	lock_sock(sk);
	siw_cep_socket_assoc(cep, handoff->sock);
	siw_qp_socket_assoc(cep, cep->qp);
	/* Until now the write lock has kept senders off a socket that did not point to its QP. */
	downgrade_write(&cep->qp->state_lock);
	if (handoff->initiator && rtr &&
	    siw_qp_mpa_rts(cep->qp, rtr == IW_MPA_RTR_WRITE ? MPA_V2_RDMA_WRITE_RTR :
							      MPA_V2_RDMA_READ_RTR))
		siw_qp_cm_drop(cep->qp, 1);
	siw_replay_callbacks(sk);
	release_sock(sk);
}

static int siw_handoff_attach(struct siw_cep *cep, struct siw_qp *qp, struct iw_cm_id *id,
			      const struct iw_handoff *handoff)
{
	int ret;

	down_write(&qp->state_lock);
	ret = siw_handoff_qp_to_rts(qp, handoff);
	if (ret) {
		up_write(&qp->state_lock);
		return ret;
	}
	siw_cep_get(cep);
	qp->cep = cep;
	siw_qp_get(qp);
	cep->qp = qp;
	id->add_ref(id);
	cep->cm_id = id;
	cep->ird = handoff->terms.ird;
	cep->ord = handoff->terms.ord;
	cep->state = SIW_EPSTATE_RDMA_MODE;

	siw_handoff_start(cep, handoff);
	up_read(&qp->state_lock);
	id->event_handler(id, handoff->established);
	return 0;
}

/* On success, the endpoint's initial reference is dropped when the connection ends. */
static int siw_handoff_take(struct iw_cm_id *id, const struct iw_handoff *handoff)
{
	struct siw_device *sdev = to_siw_dev(id->device);
	struct siw_qp *qp = siw_qp_claim(id->device, handoff->qpn);
	struct siw_cep *cep;
	int ret;

	if (!qp)
		return -EINVAL;
	cep = siw_cep_alloc(sdev);
	if (!cep) {
		siw_qp_unclaim(qp);
		return -ENOMEM;
	}

	/* While the endpoint is marked in use, siw raises no event for it, so ours comes first. */
	siw_cep_get(cep);
	siw_cep_set_inuse(cep);
	ret = siw_cm_alloc_work(cep, SIW_HANDOFF_WORK_ITEMS) ?:
		      siw_handoff_attach(cep, qp, id, handoff);
	siw_cep_set_free(cep);
	siw_cep_put(cep);
	if (ret)
		siw_cep_put(cep);
	siw_qp_unclaim(qp);
	return ret;
}

static const struct iw_handoff_ops siw_handoff_ops = {
	.driver_id = RDMA_DRIVER_SIW,
	.query = siw_handoff_query,
	.take = siw_handoff_take,
};

int siw_cm_init(void)
{
	/* siw calls siw_cm_exit() even after a failure, so nothing has to be undone here. */
	return siw_orig_cm_init() ?: iw_cm_register_handoff(&siw_handoff_ops);
}

void siw_cm_exit(void)
{
	iw_cm_unregister_handoff(&siw_handoff_ops);
	siw_orig_cm_exit();
}
