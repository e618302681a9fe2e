// SPDX-License-Identifier: GPL-2.0
/*
 * Automatic path migration. A QP that has an alternate path clears MigReq in each packet,
 * and is armed once it has received such a packet from its peer. It then migrates when its
 * retries run out, when its consumer asks, or when its peer has migrated.
 */

#include "verbs.h"

/* Switches the QP to its alternate path. Returns false if the QP is not armed. */
bool hcasim_qp_migrate(struct hcasim_qp *qp)
{
	struct ib_qp_attr *attr = &qp->attr;

	if (attr->path_mig_state != IB_MIG_ARMED)
		return false;
	attr->path_mig_state = IB_MIG_MIGRATED;
	attr->ah_attr = attr->alt_ah_attr;
	attr->port_num = attr->alt_port_num;
	attr->pkey_index = attr->alt_pkey_index;
	attr->timeout = attr->alt_timeout;
	qp->req.retries = attr->retry_cnt;
	hcasim_qp_event(qp, IB_EVENT_PATH_MIG);
	return true;
}

/* Migrates if @pkt shows that the peer has. Called before @pkt is checked against the QP's path. */
void hcasim_migration_follow(struct hcasim_port *port, struct hcasim_qp *qp,
			     const struct hcasim_packet *pkt)
{
	if (qp->attr.path_mig_state == IB_MIG_ARMED && !pkt->has_alternate &&
	    port->phys.num == qp->attr.alt_port_num &&
	    hcasim_check_path(port, &qp->attr.alt_ah_attr, pkt) == HCASIM_RECEIVED)
		hcasim_qp_migrate(qp);
}

/* Arms the QP if the peer has an alternate path too. Called once @pkt has passed those checks. */
void hcasim_migration_arm(struct hcasim_qp *qp, const struct hcasim_packet *pkt)
{
	if (qp->attr.path_mig_state == IB_MIG_REARM && pkt->has_alternate)
		qp->attr.path_mig_state = IB_MIG_ARMED;
}
