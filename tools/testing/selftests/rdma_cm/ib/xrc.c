// SPDX-License-Identifier: GPL-2.0
/* Creates XRC domains and QPs with raw uverbs commands; see xrc.h. */
#include <rdma/ib_user_verbs.h>

#include "check.h"
#include "xrc.h"

static void command(struct ibv_context *context, int number, const void *in, size_t in_len,
		    size_t out_len)
{
	struct ib_uverbs_cmd_hdr hdr = {
		.command = number,
		.in_words = (sizeof(hdr) + in_len) / 4,
		.out_words = out_len / 4,
	};
	char buf[sizeof(hdr) + in_len];

	memcpy(buf, &hdr, sizeof(hdr));
	memcpy(buf + sizeof(hdr), in, in_len);
	CHECK_OK(write(context->cmd_fd, buf, sizeof(buf)));
}

static uint32_t open_xrcd(struct ibv_context *context)
{
	struct ib_uverbs_open_xrcd_resp resp = {};
	struct ib_uverbs_open_xrcd req = { .response = (uintptr_t)&resp, .fd = -1 };

	command(context, IB_USER_VERBS_CMD_OPEN_XRCD, &req, sizeof(req), sizeof(resp));
	return resp.xrcd_handle;
}

struct ibv_qp *xrc_qp_new(struct ibv_context *context, enum ibv_qp_type type)
{
	struct ib_uverbs_create_qp_resp resp = {};
	struct ib_uverbs_create_qp req = { .response = (uintptr_t)&resp, .qp_type = type };
	struct ibv_qp *qp = calloc(1, sizeof(*qp));

	CHECK(qp);
	if (type == IBV_QPT_XRC_RECV) {
		/* The command has no field of its own for the domain. */
		req.pd_handle = open_xrcd(context);
	} else {
		qp->pd = ibv_alloc_pd(context);
		qp->send_cq = ibv_create_cq(context, 1, NULL, NULL, 0);
		CHECK(qp->pd && qp->send_cq);
		req.pd_handle = qp->pd->handle;
		req.send_cq_handle = qp->send_cq->handle;
		req.max_send_wr = 1;
	}
	command(context, IB_USER_VERBS_CMD_CREATE_QP, &req, sizeof(req), sizeof(resp));
	qp->context = context;
	qp->handle = resp.qp_handle;
	qp->qp_num = resp.qpn;
	qp->qp_type = type;
	return qp;
}
