// SPDX-License-Identifier: GPL-2.0
/*
 * Following a peer whose LID has changed. Its messages are valid except that they come from
 * the wrong LID. Such a message is deferred while we ask the subnet administrator (SA) for
 * the LID of the peer's GID. If that is the sender's LID, the message is handled again, and
 * the id sends to the new LID from then on.
 */
#include <cm_common/pending_count.h>
#include <cm_common/sa_cookie.h>
#include <compat/kernel.h>
#include <rdma/ib_cache.h>

#include "hash.h"
#include "id.h"
#include "lid_change.h"
#include "path.h"
#include "peer.h"
#include "rx.h"

#define QUERY_TIMEOUT_MS 2000

static struct ib_sa_client ibcm_sa_client;
static struct cm_sa_cookies sa_cookies = CM_SA_COOKIES_INIT(sa_cookies);

/* A received message and the SA query that it waits for. The query owns both. */
struct ibcm_deferred_lid_check {
	struct ibcm_lid_check check;
	struct ibcm_rx *rx;
};

void __init ibcm_lid_change_init(void)
{
	ib_sa_register_client(&ibcm_sa_client);
}

void ibcm_lid_change_exit(void)
{
	ib_sa_unregister_client(&ibcm_sa_client);
}

/* Are both the id's peer and @sender on the port's own subnet, where a LID identifies them? */
static bool ibcm_peer_is_on_same_subnet(const struct ibcm_id *id,
					const struct ibcm_peer_key *sender)
{
	struct ibcm_peer_key peer;

	if (id->cm_route.ah.type == RDMA_AH_ATTR_TYPE_ROCE || sender->port->dev != id->dev ||
	    id->cm_route.ah.port_num != sender->port->num)
		return false;
	ibcm_route_peer_key(&id->cm_route, sender->port, &peer);
	return !ibcm_peer_key_has_gid(&peer) && !ibcm_peer_key_has_gid(sender);
}

/* Returns true if @rx should be deferred for a LID check. Needs the id's lock. */
bool ibcm_lid_may_have_changed(const struct ibcm_id *id, struct ibcm_rx *rx)
{
	if (rx->sender_confirmed || !ibcm_peer_is_on_same_subnet(id, &rx->sender))
		return false;
	rx->claimed_gid = id->cm_route.ah.grh.dgid;
	return true;
}

/*
 * The SA has confirmed that @sender has @gid. If that is the GID of the id's peer, send to
 * @slid, the sender's LID with its path bits, from now on.
 */
void ibcm_update_peer_lid(struct ibcm_id *id, const struct ibcm_peer_key *sender,
			  const union ib_gid *gid, u32 slid)
{
	/*
	 * A REP's sender is validated twice under the hash lock, and the LID must not
	 * change in between.
	 */
	lockdep_assert_held(ibcm_hash_lock(id));
	spin_lock_irq(&id->lock);
	if (ibcm_peer_is_on_same_subnet(id, sender) &&
	    !memcmp(&id->cm_route.ah.grh.dgid, gid, sizeof(*gid)))
		rdma_ah_set_dlid(&id->cm_route.ah, slid);
	spin_unlock_irq(&id->lock);
}

static void ibcm_lid_check_sa_callback(int status, struct sa_path_rec *paths, cm_path_count_t count,
				       void *context)
{
	struct ibcm_lid_check *check = cm_sa_cookie_take(&sa_cookies, context);
	struct ibcm_peer_key owner;
	u32 lid;

	if (!check)
		return;
	lid = status ? 0 : be32_to_cpu(sa_path_get_dlid(paths));
	ibcm_peer_key_init(&owner, check->sender.port, &zgid, lid);
	check->confirmed = lid && owner.lid == check->sender.lid;
	queue_work(ibcm_wq, &check->work);
}

/*
 * Starts the SA query; may sleep. check->work runs only if this succeeds. The caller counts
 * the query in the port's pending_lookups.
 */
enum cm_reason ibcm_lid_check_start(struct ibcm_lid_check *check)
{
	struct sa_path_rec path = { .dgid = check->gid, .numb_path = 1 };
	struct ibcm_port *port = check->sender.port;
	struct ib_device *ibdev = port->dev->ibdev;
	struct ib_sa_query *query;
	void *sa_cookie;

	if (rdma_query_gid(ibdev, port->num, 0, &path.sgid))
		return CM_REASON_NO_SOURCE_GID;
	sa_cookie = cm_sa_cookie_alloc(&sa_cookies, check);
	if (!sa_cookie)
		return CM_REASON_NO_MEMORY;
	if (ib_sa_path_rec_get(&ibcm_sa_client, ibdev, port->num, &path,
			       IB_SA_PATH_REC_SGID | IB_SA_PATH_REC_DGID | IB_SA_PATH_REC_NUMB_PATH,
			       QUERY_TIMEOUT_MS, GFP_KERNEL, ibcm_lid_check_sa_callback, sa_cookie,
			       &query) >= 0)
		return CM_REASON_NONE;
	/* If the callback has already taken the cookie, it has also queued the work. */
	return cm_sa_cookie_take(&sa_cookies, sa_cookie) ? CM_REASON_WRONG_SENDER : CM_REASON_NONE;
}

static void ibcm_rx_lid_check_work(struct work_struct *work)
{
	struct ibcm_deferred_lid_check *deferred =
		container_of(work, struct ibcm_deferred_lid_check, check.work);
	struct ibcm_rx *rx = deferred->rx;
	struct ibcm_port *port = rx->sender.port;

	rx->sender_confirmed = deferred->check.confirmed;
	if (rx->sender_confirmed) {
		ibcm_rx_dispatch(rx);
	} else {
		ibcm_rx_drop(NULL, CM_REASON_WRONG_SENDER);
		ibcm_rx_free(rx);
	}
	kfree(deferred);
	cm_pending_count_dec(&port->pending_lookups);
}

enum cm_reason ibcm_rx_defer_for_lid_check(struct ibcm_rx *rx)
{
	struct ibcm_deferred_lid_check *deferred = kzalloc(sizeof(*deferred), GFP_KERNEL);
	enum cm_reason reason;

	if (!deferred)
		return CM_REASON_NO_MEMORY;
	INIT_WORK(&deferred->check.work, ibcm_rx_lid_check_work);
	deferred->check.sender = rx->sender;
	deferred->check.gid = rx->claimed_gid;
	deferred->rx = rx;
	reason = ibcm_lid_check_start(&deferred->check);
	if (reason)
		kfree(deferred);
	return reason;
}
