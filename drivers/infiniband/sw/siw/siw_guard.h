/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Declarations for our additions to the kernel's siw: socket handoff, and guards against siw's
 * races and leaks. siw's own files are not edited. Our code is reached in three ways:
 *
 * - siw_ops.c replaces some of the device's ops;
 * - Kbuild renames functions that siw_main.c and siw_verbs.c call;
 * - siw_cm_hooks.c and siw_send.c include siw_cm.c and siw_qp_tx.c, with some names redefined.
 *
 * An "endpoint" is siw's struct siw_cep.
 */
#ifndef SIW_GUARD_H
#define SIW_GUARD_H

#include <rdma/iw_cm.h>

#include "siw.h"
#include "siw_cm.h"
#include "siw_mem.h"

/**
 * struct siw_guarded_qp - a QP, with the fields that we add
 * @qp: siw's own QP
 * @live: the QP is fully created and is not being destroyed; guarded by the device's qp_xa lock
 * @lookup_task: the task that has called iw_get_qp and not yet iw_add_ref. It is set under the
 *	qp_xa lock, and cleared by that task.
 * @claim: held while a connect, an accept or a handoff gives the QP an endpoint
 * @last_cep: a reference to the endpoint that the QP had in RTS; guarded by qp.state_lock
 * @wqe_fully_sent: TCP has taken the last byte of the current work request. Only the task that
 *	processes the send queue uses it.
 */
struct siw_guarded_qp {
	struct siw_qp qp;
	bool live;
	struct task_struct *lookup_task;
	struct mutex claim; /* taken before an endpoint's in_use and qp.state_lock */
	struct siw_cep *last_cep;
	bool wqe_fully_sent;
};

static inline struct siw_guarded_qp *siw_guard_of(struct siw_qp *qp)
{
	return container_of(qp, struct siw_guarded_qp, qp);
}

/* siw_connect.c */
int siw_guarded_connect(struct iw_cm_id *id, struct iw_cm_conn_param *params);
int siw_guarded_accept(struct iw_cm_id *id, struct iw_cm_conn_param *params);

/* siw_flush.c */
typeof(siw_qp_modify) siw_qp_modify_and_flush;
void siw_qp_close_and_flush(struct siw_qp *qp);

/* siw_listen.c */
int siw_guarded_create_listen(struct iw_cm_id *id, int backlog);
int siw_guarded_destroy_listen(struct iw_cm_id *id);

/* siw_mr_retry.c */
typeof(siw_mr_add_mem) siw_mr_add_mem_nofail;

/* siw_ops.c */
typeof(ib_set_device_ops) siw_set_device_ops;

/* siw_qp_ref.c */
int siw_guarded_create_qp(struct ib_qp *base_qp, struct ib_qp_init_attr *attrs,
			  struct ib_udata *udata);
int siw_guarded_destroy_qp(struct ib_qp *base_qp, struct ib_udata *udata);
void siw_qp_cm_drop_later(struct siw_qp *qp, int schedule);
struct ib_qp *siw_guarded_get_qp(struct ib_device *device, int qpn);
void siw_guarded_add_ref(struct ib_qp *base_qp);
struct siw_qp *siw_qp_claim(struct ib_device *device, u32 qpn);
void siw_qp_unclaim(struct siw_qp *qp);
void siw_qp_keep_cep(struct siw_qp *qp);

/* siw_send.c */
typeof(siw_qp_sq_process) siw_sq_process_pinned;

#endif
