// SPDX-License-Identifier: GPL-2.0
/*
 * A peer whose LID has changed. Its messages are right in all but their sender,
 * so the subnet administrator is asked where the peer's GID is now. If that is
 * the sender, the message is handled again and the id follows the peer.
 */
#include <cm_common/census.h>
#include <cm_common/ticket.h>
#include <compat/kernel.h>
#include <rdma/ib_cache.h>

#include "index.h"
#include "receive.h"

#define QUERY_TIMEOUT_MS 2000

static struct ib_sa_client sa_client;
static struct cm_tickets tickets = CM_TICKETS_INIT(tickets);

/* Owned by ib_core until it calls back, and then by @work. */
struct question {
	struct work_struct work;
	struct ibcm_rx *rx;
	u32 lid;
};

void __init ibcm_moved_init(void)
{
	ib_sa_register_client(&sa_client);
}

void ibcm_moved_exit(void)
{
	ib_sa_unregister_client(&sa_client);
}

static bool is_same_infiniband_port(const struct ibcm_id *id, const struct ibcm_rx *rx)
{
	return id->cm_route.ah.type != RDMA_AH_ATTR_TYPE_ROCE && rx->sender.port->dev == id->dev &&
	       id->cm_route.ah.port_num == rx->sender.port->num;
}

/* True if @rx is to be parked for a question. Needs the id's lock. */
bool ibcm_may_have_moved(const struct ibcm_id *id, struct ibcm_rx *rx)
{
	if (rx->sender_confirmed || !is_same_infiniband_port(id, rx))
		return false;
	rx->claimed_gid = id->cm_route.ah.grh.dgid;
	return true;
}

void ibcm_follow_move(struct ibcm_id *id, const struct ibcm_rx *rx)
{
	/* A REP's sender is checked twice under this lock, and must not change between. */
	mutex_lock(ibcm_index_lock(id));
	spin_lock_irq(&id->lock);
	if (is_same_infiniband_port(id, rx) &&
	    !memcmp(&id->cm_route.ah.grh.dgid, &rx->claimed_gid, sizeof(rx->claimed_gid)))
		rdma_ah_set_dlid(&id->cm_route.ah, rx->wc->wc->slid);
	spin_unlock_irq(&id->lock);
	mutex_unlock(ibcm_index_lock(id));
}

static void conclude(struct work_struct *work)
{
	struct question *question = container_of(work, struct question, work);
	struct ibcm_rx *rx = question->rx;
	struct ibcm_port *port = rx->sender.port;
	struct ibcm_peer_key owner;

	ibcm_peer_key_init(&owner, port, NULL, question->lid);
	rx->sender_confirmed = question->lid && owner.lid == rx->sender.lid;
	if (rx->sender_confirmed) {
		ibcm_dispatch(rx);
	} else {
		ibcm_rx_drop(NULL, CM_REASON_WRONG_SENDER);
		ibcm_rx_free(rx);
	}
	kfree(question);
	cm_census_leave(&port->parked);
}

static void answered(int status, struct sa_path_rec *paths, cm_path_count_t count, void *context)
{
	struct question *question = cm_ticket_redeem(&tickets, context);

	if (!question)
		return;
	if (!status)
		question->lid = be32_to_cpu(sa_path_get_dlid(paths));
	queue_work(ibcm_wq, &question->work);
}

enum cm_reason ibcm_ask_for_lid(struct ibcm_rx *rx)
{
	struct sa_path_rec path = { .dgid = rx->claimed_gid, .numb_path = 1 };
	struct ibcm_port *port = rx->sender.port;
	struct ib_device *ibdev = port->dev->ibdev;
	struct question *question;
	struct ib_sa_query *query;
	void *ticket;

	if (rdma_query_gid(ibdev, port->num, 0, &path.sgid))
		return CM_REASON_NO_SOURCE_GID;
	question = kzalloc(sizeof(*question), GFP_KERNEL);
	ticket = question ? cm_ticket_issue(&tickets, question) : NULL;
	if (!ticket) {
		kfree(question);
		return CM_REASON_NO_MEMORY;
	}
	INIT_WORK(&question->work, conclude);
	question->rx = rx;
	if (ib_sa_path_rec_get(&sa_client, ibdev, port->num, &path,
			       IB_SA_PATH_REC_SGID | IB_SA_PATH_REC_DGID | IB_SA_PATH_REC_NUMB_PATH,
			       QUERY_TIMEOUT_MS, GFP_KERNEL, answered, ticket, &query) >= 0)
		return CM_REASON_NONE;
	kfree(cm_ticket_redeem(&tickets, ticket));
	return CM_REASON_WRONG_SENDER;
}
