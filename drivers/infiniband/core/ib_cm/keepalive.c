// SPDX-License-Identifier: GPL-2.0
/*
 * Keepalive: finding the connections whose peer has died, or has forgotten them.
 *
 * The connections that have the same route and period form a group, which sends one probe in
 * each period (probe.c), and retransmits it until it is answered or the peer counts as dead.
 *
 * A probe also names a few of the group's connections, and a peer of ours says which of them
 * it does not have. A new connection is named once. After that, the peer's generation shows
 * that it has lost none. If that changes, the group audits all of its connections, sending
 * each further probe as soon as the last one is answered.
 *
 * Nothing here changes an id's state. The consumer gets an event, and ends the connection.
 */
#include <cm_common/ib_cm_exports.h>
#include <cm_common/pending_count.h>
#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <rdma/ib_cache.h>

#include "keepalive.h"
#include "probe.h"
#include "reply_path.h"
#include "stats.h"
#include "tx.h"

/* A connection that ends sooner costs no probe. */
#define FIRST_PROBE_DELAY	msecs_to_jiffies(20)
/* An unanswered probe is retransmitted this often in one period. */
#define TRIES_PER_PERIOD	24
/*
 * A peer is dead when it has been silent for DEAD_PERCENT of the period and has missed MIN_TRIES
 * probes. If 10% of the packets are lost, so many go unanswered once in 10^11 periods.
 */
#define DEAD_PERCENT		185
#define MIN_TRIES		16
/* From this try on, a probe on RoCE takes a random one of the equal-cost paths. */
#define FIRST_REROUTED_TRY	4
#define PERIOD_STEP_MS		125
#define TABLE_BITS		10

/* What the connections of a group have in common. It is a hash key, so its padding is zero. */
struct ibcm_keepalive_key {
	struct ibcm_peer_key peer;
	const struct ib_gid_attr *source;
	u32 period_ms;
	u16 pkey_index;
	u8 dmac[ETH_ALEN];
	u8 sl;
	u8 traffic_class;
};

/**
 * struct ibcm_keepalive_group - the connections that share their probes
 * @key: constant
 * @route: where probes go; constant
 * @dev: the local device, with a reference; constant
 * @by_key: in ibcm_keepalive_groups
 * @by_tid: in ibcm_keepalive_probes while @probe awaits its answer
 * @work: sends the probes and tells the consumers. It frees the group once that is empty.
 * @members: how many connections are on the five lists
 * @joined: the connections that are new since the period began
 * @to_ask: those that the next probes will name
 * @asked: those that @probe names
 * @settled: those that need no more attention, the one named longest ago first
 * @suspects: those that @work has to look at, because the peer seems to have lost them
 * @probe: the latest probe
 * @tries: how often it has been sent
 * @due: when it is sent again, or the next probe is, in jiffies
 * @next_period: when the next period begins, in jiffies
 * @heard_at: when the last answer came or the group was created, in jiffies
 * @answers: how many probes have been answered
 * @generation: in the answer to the first probe of a period
 * @begins_period: @probe is such a first probe
 * @peer_is_ours: the last answer came from this implementation
 * @ids_match: that peer has found a connection that we have named
 * @must_answer: the peer is known to answer probes, so its silence means that it is dead
 * @ignored: the peer has never answered, and a probe has used up its tries
 *
 * ibcm_keepalive_lock guards the fields that change.
 */
struct ibcm_keepalive_group {
	struct ibcm_keepalive_key key;
	struct ibcm_route route;
	struct ibcm_device *dev;
	struct hlist_node by_key;
	struct hlist_node by_tid;
	struct delayed_work work;
	u32 members;
	struct list_head joined;
	struct list_head to_ask;
	struct list_head asked;
	struct list_head settled;
	struct list_head suspects;
	struct ibcm_probe probe;
	u32 tries;
	unsigned long due;
	unsigned long next_period;
	unsigned long heard_at;
	u32 answers;
	u32 generation;
	bool begins_period;
	bool peer_is_ours;
	bool ids_match;
	bool must_answer;
	bool ignored;
};

/**
 * struct ibcm_keepalive - a connection's membership of a group
 * @id: constant. It leaves before its consumer's reference is dropped.
 * @group: changes under the id's lock too
 * @node: on one of the group's lists
 * @answers_at_move: the group's count of answers when @moved was set
 * @slot: its number in the probe, while it is on the list asked
 * @peer_is_ours: a peer of ours has answered about it
 * @moved: it has come from a group whose route went silent
 *
 * ibcm_keepalive_lock guards the fields that change.
 */
struct ibcm_keepalive {
	struct ibcm_id *id;
	struct ibcm_keepalive_group *group;
	struct list_head node;
	u32 answers_at_move;
	u8 slot;
	bool peer_is_ours;
	bool moved;
};

/* It is taken with interrupts off, inside an id's lock. Ids without keepalive never take it. */
static DEFINE_SPINLOCK(ibcm_keepalive_lock);
static DEFINE_HASHTABLE(ibcm_keepalive_groups, TABLE_BITS);
static DEFINE_HASHTABLE(ibcm_keepalive_probes, TABLE_BITS);

static void ibcm_keepalive_work(struct work_struct *work);

static void ibcm_keepalive_key_init(struct ibcm_keepalive_key *key, struct ibcm_device *dev,
				    const struct ibcm_route *route, u32 period_ms)
{
	memset(key, 0, sizeof(*key));
	ibcm_route_peer_key(route, ibcm_route_port(dev, route), &key->peer);
	key->source = route->ah.grh.sgid_attr;
	key->period_ms = period_ms;
	key->pkey_index = route->pkey_index;
	key->sl = route->ah.sl;
	key->traffic_class = route->ah.grh.traffic_class;
	if (route->ah.type == RDMA_AH_ATTR_TYPE_ROCE)
		memcpy(key->dmac, route->ah.roce.dmac, ETH_ALEN);
}

static unsigned long ibcm_keepalive_period(const struct ibcm_keepalive_group *group)
{
	return msecs_to_jiffies(group->key.period_ms);
}

static void ibcm_keepalive_run_now(struct ibcm_keepalive_group *group)
{
	mod_delayed_work(ibcm_wq, &group->work, 0);
}

static void ibcm_keepalive_group_init(struct ibcm_keepalive_group *group,
				      const struct ibcm_keepalive_key *key,
				      const struct ibcm_route *route, u32 hash)
{
	struct ibcm_port *port = key->peer.port;

	memcpy(&group->key, key, sizeof(*key));
	ibcm_route_copy(&group->route, route);
	group->dev = port->dev;
	kref_get(&group->dev->ref);
	atomic_inc(&group->dev->keepalive_groups);
	INIT_LIST_HEAD(&group->joined);
	INIT_LIST_HEAD(&group->to_ask);
	INIT_LIST_HEAD(&group->asked);
	INIT_LIST_HEAD(&group->settled);
	INIT_LIST_HEAD(&group->suspects);
	/* Under SR-IOV, mlx4 never forgets a request id, so a peer always gets the same few. */
	group->probe.request_id = jhash(&key->peer.gid, sizeof(key->peer.gid),
					port->epoch + key->peer.lid + key->period_ms) ?: 1;
	ib_get_cached_pkey(port->dev->ibdev, port->num, key->pkey_index, &group->probe.pkey);
	group->heard_at = jiffies;
	group->due = group->heard_at + FIRST_PROBE_DELAY;
	group->next_period = group->due;
	hash_add(ibcm_keepalive_groups, &group->by_key, hash);
	INIT_DELAYED_WORK(&group->work, ibcm_keepalive_work);
	queue_delayed_work(ibcm_wq, &group->work, FIRST_PROBE_DELAY);
}

/* Needs both locks. If there is no such group yet, this takes *@spare, which is zeroed. */
static void ibcm_keepalive_add(struct ibcm_keepalive *member, const struct ibcm_route *route,
			       u32 period_ms, struct ibcm_keepalive_group **spare)
{
	struct ibcm_keepalive_group *group;
	struct ibcm_keepalive_key key;
	u32 hash;

	ibcm_keepalive_key_init(&key, member->id->dev, route, period_ms);
	hash = jhash(&key, sizeof(key), key.peer.port->hi_tid);
	hash_for_each_possible(ibcm_keepalive_groups, group, by_key, hash)
		if (!memcmp(&group->key, &key, sizeof(key)))
			break;
	if (!group) {
		swap(group, *spare);
		ibcm_keepalive_group_init(group, &key, route, hash);
	}
	member->group = group;
	group->members++;
	list_add_tail(&member->node, &group->joined);
}

static void ibcm_keepalive_remove(struct ibcm_keepalive *member)
{
	list_del(&member->node);
	if (!--member->group->members)
		ibcm_keepalive_run_now(member->group);
}

void ibcm_keepalive_leave(struct ibcm_id *id)
{
	lockdep_assert_held(&id->lock);
	if (!id->keepalive)
		return;
	spin_lock(&ibcm_keepalive_lock);
	ibcm_keepalive_remove(id->keepalive);
	spin_unlock(&ibcm_keepalive_lock);
	kfree(id->keepalive);
	id->keepalive = NULL;
}

/* Each period has its own probes, so userspace gets only eight of them for each doubling. */
static u32 ibcm_keepalive_round_period(u32 period_ms)
{
	u32 steps = period_ms / PERIOD_STEP_MS;

	return round_down(steps, 1U << max(fls(steps) - 4, 0)) * PERIOD_STEP_MS;
}

/* The CM of a proxy or of a redirect says nothing about the device at the end of the data path. */
static bool ibcm_keepalive_is_possible(const struct ibcm_id *id)
{
	return ibcm_keepalive_covers(id->pub.state) && id->pub.remote_cm_qpn == 1 &&
	       (id->passive || !id->separate_cm_path);
}

/**
 * ib_cm_set_keepalive - watch the peer of an established connection
 * @cm_id: any id; nothing happens unless it is connected
 * @period_ms: the longest time between probes, at least a second; or 0 to stop
 *
 * If the peer is lost, the id gets IB_CM_PEER_SILENT or IB_CM_PEER_FORGOT, and is no longer
 * watched.
 *
 * Context: may sleep.
 * Return: 0 or -ENOMEM.
 */
int ib_cm_set_keepalive(struct ib_cm_id *cm_id, u32 period_ms)
{
	struct ibcm_keepalive_group *spare = kzalloc(sizeof(*spare), GFP_KERNEL);
	struct ibcm_keepalive *member = kzalloc(sizeof(*member), GFP_KERNEL);
	struct ibcm_id *id = to_ibcm_id(cm_id);
	int ret = 0;

	period_ms = ibcm_keepalive_round_period(period_ms);
	if (period_ms && (!spare || !member)) {
		ret = ibcm_fail(id, CM_REASON_NO_MEMORY, -ENOMEM);
		goto free;
	}
	spin_lock_irq(&id->lock);
	if (id->keepalive && id->keepalive->group->key.period_ms != period_ms)
		ibcm_keepalive_leave(id);
	if (period_ms && !id->keepalive && ibcm_keepalive_is_possible(id)) {
		bool must_answer = READ_ONCE(id->peer->answers_probes) || ibcm_peer_is_ours(id);

		member->id = id;
		spin_lock(&ibcm_keepalive_lock);
		ibcm_keepalive_add(member, &id->cm_route, period_ms, &spare);
		member->group->must_answer |= must_answer;
		spin_unlock(&ibcm_keepalive_lock);
		swap(id->keepalive, member);
	}
	spin_unlock_irq(&id->lock);
free:
	kfree(member);
	kfree(spare);
	return ret;
}
EXPORT_SYMBOL_GPL(ib_cm_set_keepalive);

/* Returns a route of the id other than its group's: after a migration, or an alternate path. */
static const struct ibcm_route *ibcm_keepalive_other_route(struct ibcm_keepalive *member)
{
	const struct ibcm_keepalive_key *silent = &member->group->key;
	struct ibcm_id *id = member->id;
	const struct ibcm_route *routes[] = {
		&id->cm_route,
		id->alternate && !id->alternate->migrated ? &id->alternate->route : NULL,
	};
	struct ibcm_keepalive_key key;
	int i;

	for (i = 0; i < ARRAY_SIZE(routes) && routes[i]; i++) {
		ibcm_keepalive_key_init(&key, id->dev, routes[i], silent->period_ms);
		if (memcmp(&key, silent, sizeof(key)))
			return routes[i];
	}
	return NULL;
}

/*
 * The member's route is silent. If its QP has another one, move it to that route's group,
 * unless it has just come from there. Needs both locks.
 */
static bool ibcm_keepalive_move(struct ibcm_keepalive *member, struct ibcm_keepalive_group **spare)
{
	const struct ibcm_route *route = ibcm_keepalive_other_route(member);
	u32 period_ms = member->group->key.period_ms;

	if (!route || (member->moved && member->answers_at_move == member->group->answers))
		return false;
	ibcm_keepalive_remove(member);
	ibcm_keepalive_add(member, route, period_ms, spare);
	member->group->must_answer = true;
	member->moved = true;
	member->answers_at_move = member->group->answers;
	return true;
}

/*
 * Is a suspect really forgotten? A peer rightly forgets a connection once it has our DREQ, and
 * an XRC target's QP outlives its id.
 */
static bool ibcm_keepalive_is_forgotten(const struct ibcm_keepalive *member)
{
	return member->peer_is_ours && member->id->pub.state == IB_CM_ESTABLISHED &&
	       member->id->qp.type != IB_QPT_XRC_INI;
}

/* Takes the id off the group's suspects, and gives it @event if it is indeed lost. */
static void ibcm_keepalive_judge(struct ibcm_keepalive_group *group, struct ibcm_id *id,
				 enum ib_cm_event_type event)
{
	/* These must not fail, or the connection would stay established for ever. */
	struct ibcm_keepalive_group *spare = kzalloc(sizeof(*spare), GFP_KERNEL | __GFP_NOFAIL);
	struct ibcm_rx *rx = kzalloc(sizeof(*rx), GFP_KERNEL | __GFP_NOFAIL);
	struct ibcm_keepalive *member;
	bool lost = false;

	spin_lock_irq(&id->lock);
	member = id->keepalive;
	spin_lock(&ibcm_keepalive_lock);
	if (member && list_is_first(&member->node, &group->suspects)) {
		list_move_tail(&member->node, &group->settled);
		lost = event == IB_CM_PEER_SILENT ? !ibcm_keepalive_move(member, &spare) :
						    ibcm_keepalive_is_forgotten(member);
	}
	spin_unlock(&ibcm_keepalive_lock);
	if (lost) {
		ibcm_keepalive_leave(id);
		rx->event = event;
		if (cm_evq_add(&id->evq, &rx->node, ibcm_wq, &id->ref))
			rx = NULL;
	}
	spin_unlock_irq(&id->lock);
	kfree(rx);
	kfree(spare);
}

static void ibcm_keepalive_judge_suspects(struct ibcm_keepalive_group *group,
					  enum ib_cm_event_type event)
	__must_hold(&ibcm_keepalive_lock)
{
	struct ibcm_id *id;

	while (!list_empty(&group->suspects)) {
		id = list_first_entry(&group->suspects, struct ibcm_keepalive, node)->id;
		kref_get(&id->ref);
		spin_unlock_irq(&ibcm_keepalive_lock);
		ibcm_keepalive_judge(group, id, event);
		ibcm_id_put(id);
		cond_resched();
		spin_lock_irq(&ibcm_keepalive_lock);
	}
}

static void ibcm_keepalive_gather(struct ibcm_keepalive_group *group, struct list_head *list)
{
	list_splice_tail_init(&group->asked, list);
	list_splice_tail_init(&group->to_ask, list);
	list_splice_tail_init(&group->joined, list);
	if (list != &group->settled)
		list_splice_tail_init(&group->settled, list);
}

static void ibcm_keepalive_end_probe(struct ibcm_keepalive_group *group)
{
	hash_del(&group->by_tid);
	group->due = list_empty(&group->to_ask) ? group->next_period : jiffies;
}

static void ibcm_keepalive_name_members(struct ibcm_keepalive_group *group, struct list_head *list)
{
	struct ibcm_probe *probe = &group->probe;
	struct ibcm_keepalive *member, *next;

	list_for_each_entry_safe(member, next, list, node) {
		if (probe->count == IBCM_PROBE_CONNECTIONS)
			break;
		member->slot = probe->count++;
		probe->connections[member->slot].sender_id = be32_to_cpu(member->id->pub.local_id);
		probe->connections[member->slot].receiver_id =
			be32_to_cpu(member->id->pub.remote_id);
		list_move_tail(&member->node, &group->asked);
	}
}

static void ibcm_keepalive_begin_probe(struct ibcm_keepalive_group *group)
{
	u32 nonce = get_random_u32();

	group->begins_period = time_after_eq(jiffies, group->next_period);
	if (group->begins_period) {
		group->next_period = jiffies + ibcm_keepalive_period(group);
		list_splice_tail_init(&group->joined, &group->to_ask);
	}
	group->tries = 0;
	group->probe.tid = (u64)group->key.peer.port->hi_tid << 32 | nonce;
	group->probe.count = 0;
	ibcm_keepalive_name_members(group, &group->to_ask);
	ibcm_keepalive_name_members(group, &group->settled);
	hash_add(ibcm_keepalive_probes, &group->by_tid, nonce);
}

/* Has the probe used up its tries? Gathers the group's connections in the list settled if so. */
static bool ibcm_keepalive_gives_up(struct ibcm_keepalive_group *group)
{
	unsigned long limit = ibcm_keepalive_period(group) * DEAD_PERCENT / 100;

	if (!group->ignored &&
	    (group->tries < MIN_TRIES || time_before(jiffies, group->heard_at + limit)))
		return false;
	ibcm_keepalive_gather(group, &group->settled);
	ibcm_keepalive_end_probe(group);
	return true;
}

/* Returns the id that the caller must report on, with a reference, or NULL. */
static struct ibcm_id *ibcm_keepalive_unanswered(struct ibcm_keepalive_group *group)
{
	struct ibcm_id *id = list_first_entry(&group->settled, struct ibcm_keepalive, node)->id;
	bool was_ignored = group->ignored;
	unsigned long answered_at;

	/* Not every CM has SIDR, and the connections to such a peer must not be ended. */
	group->ignored = !group->must_answer;
	if (group->ignored && !was_ignored) {
		kref_get(&id->ref);
		return id;
	}
	/* A peer that has just answered other messages is only busy. That is a hint: no lock. */
	answered_at = data_race(id->peer->answered_at);
	if (!group->ignored && !was_ignored &&
	    !time_in_range(answered_at, jiffies - ibcm_keepalive_period(group) / 2, jiffies)) {
		WRITE_ONCE(id->peer->answers_probes, false);
		list_splice_tail_init(&group->settled, &group->suspects);
	}
	return NULL;
}

static void ibcm_keepalive_send(struct ibcm_keepalive_group *group, const struct ibcm_mad *mad,
				u32 tries)
{
	struct ibcm_port *port = group->key.peer.port;
	struct ibcm_route route = group->route;
	u8 hints = 0;

	if (tries >= FIRST_REROUTED_TRY && route.ah.type == RDMA_AH_ATTR_TYPE_ROCE) {
		route.ah.grh.flow_label = get_random_u32() & IB_GRH_FLOWLABEL_MASK;
		hints = IBCM_TX_OWN_AH;
	} else {
		ibcm_ah_prepare(port, &route.ah);
	}
	ibcm_send_probe(port, &route, mad, tries > 1 ? IBCM_SEND_RETRANSMIT : IBCM_SEND_FIRST,
			hints);
}

/* The group is in neither table and has no member, so nobody can queue its work again. */
static void ibcm_keepalive_group_free(struct ibcm_keepalive_group *group)
{
	cancel_delayed_work(&group->work);
	rdma_destroy_ah_attr(&group->route.ah);
	cm_pending_count_dec(&group->dev->keepalive_groups);
	ibcm_device_put(group->dev);
	kfree(group);
}

static void ibcm_keepalive_work(struct work_struct *work)
{
	struct ibcm_keepalive_group *group =
		container_of(work, struct ibcm_keepalive_group, work.work);
	struct ibcm_id *unwatched = NULL;
	struct ibcm_mad mad;
	u32 tries = 0;
	bool empty;

	spin_lock_irq(&ibcm_keepalive_lock);
	ibcm_keepalive_judge_suspects(group, IB_CM_PEER_FORGOT);
	if (group->members && time_after_eq(jiffies, group->due)) {
		if (hash_hashed(&group->by_tid) && ibcm_keepalive_gives_up(group)) {
			unwatched = ibcm_keepalive_unanswered(group);
			ibcm_keepalive_judge_suspects(group, IB_CM_PEER_SILENT);
		} else {
			if (!hash_hashed(&group->by_tid))
				ibcm_keepalive_begin_probe(group);
			tries = ++group->tries;
			group->due = jiffies + ibcm_keepalive_period(group) /
					       (group->ignored ? 1 : TRIES_PER_PERIOD);
			ibcm_probe_encode(&group->probe, &mad);
		}
	}
	empty = !group->members;
	if (empty) {
		hash_del(&group->by_key);
		hash_del(&group->by_tid);
	} else {
		mod_delayed_work(ibcm_wq, &group->work, max_t(long, group->due - jiffies, 0));
	}
	spin_unlock_irq(&ibcm_keepalive_lock);

	if (tries)
		ibcm_keepalive_send(group, &mad, tries);
	if (unwatched) {
		ibcm_fail(unwatched, CM_REASON_PROBES_IGNORED, 0);
		ibcm_id_put(unwatched);
	}
	if (empty)
		ibcm_keepalive_group_free(group);
}

static void ibcm_keepalive_apply_answer(struct ibcm_keepalive_group *group,
					const struct ibcm_probe_answer *answer)
{
	struct ibcm_keepalive *member, *next;
	u32 unknown = answer->unknown;

	member = list_first_entry_or_null(&group->asked, struct ibcm_keepalive, node);
	if (member)
		WRITE_ONCE(member->id->peer->answers_probes, true);
	if (!answer->is_ours) {
		/* If a peer of ours used to answer here, it has restarted with another CM. */
		ibcm_keepalive_gather(group, group->peer_is_ours ? &group->suspects :
								   &group->settled);
		group->peer_is_ours = false;
		group->ids_match = false;
		return;
	}
	group->peer_is_ours = true;
	/*
	 * Under SR-IOV, mlx4 rewrites communication ids, so that the two ends know a connection by
	 * different ones. Unless the peer has found one, believe only that it has none with us.
	 */
	group->ids_match |= answer->generation != 0;
	if (!group->ids_match && answer->knows_prober)
		unknown = 0;
	/* At most one audit begins in a period, so that a peer cannot keep us probing. */
	if (group->begins_period) {
		if (unknown || answer->generation != group->generation)
			list_splice_tail_init(&group->settled, &group->to_ask);
		group->generation = answer->generation;
	}
	list_for_each_entry_safe(member, next, &group->asked, node) {
		member->peer_is_ours = true;
		list_move_tail(&member->node,
			       unknown & BIT(member->slot) ? &group->suspects : &group->settled);
	}
	/* The peer has restarted, so an audit need not go on for those that it once had. */
	if (unknown && !answer->generation && !answer->knows_prober) {
		list_for_each_entry_safe(member, next, &group->to_ask, node)
			if (member->peer_is_ours)
				list_move_tail(&member->node, &group->suspects);
	}
}

/* Returns false if the SIDR REP in @rx does not answer a probe. */
bool ibcm_keepalive_rx_answer(const struct ibcm_rx *rx)
{
	struct ibcm_probe_answer answer = ibcm_probe_decode_answer(&rx->msg);
	struct ibcm_keepalive_group *group;

	spin_lock_irq(&ibcm_keepalive_lock);
	hash_for_each_possible(ibcm_keepalive_probes, group, by_tid, lower_32_bits(rx->msg.tid))
		if (lower_32_bits(group->probe.tid) == lower_32_bits(rx->msg.tid) &&
		    group->probe.request_id == rx->msg.remote_id &&
		    ibcm_route_leads_to(&group->route, &rx->sender))
			break;
	if (group) {
		group->heard_at = jiffies;
		group->answers++;
		group->must_answer = true;
		group->ignored = false;
		ibcm_keepalive_apply_answer(group, &answer);
		ibcm_keepalive_end_probe(group);
		ibcm_keepalive_run_now(group);
	}
	spin_unlock_irq(&ibcm_keepalive_lock);
	/* One of ours may also be answering a retransmission of a probe that is over. */
	return group || answer.is_ours;
}

/*
 * Returns our generation towards the connection's peer, or 0 if we do not have it. The sender is
 * not checked: nobody else knows both ids, and a wrong "unknown" would end the connection.
 */
static u32 ibcm_keepalive_look_up(u32 local_id, u32 remote_id)
{
	struct ibcm_id *id = ibcm_hash_find(local_id);
	u32 generation = 0;

	if (!id)
		return 0;
	spin_lock_irq(&id->lock);
	if (id->peer && be32_to_cpu(id->pub.remote_id) == remote_id &&
	    !ibcm_state_is_finished(id->pub.state))
		generation = atomic_read(&id->peer->generation) ?: 1;
	spin_unlock_irq(&id->lock);
	ibcm_id_put(id);
	return generation;
}

/* A probe is answered whether or not keepalive is on here. */
enum ibcm_rx_result ibcm_keepalive_rx_probe(struct ibcm_rx *rx)
{
	struct ibcm_probe_answer answer = { .is_ours = true };
	struct ibcm_port *port = rx->sender.port;
	enum ibcm_rx_result result;
	struct ibcm_probe probe;
	struct ibcm_peer *peer;
	struct ibcm_mad mad;
	u32 generation;
	int i;

	if (!ibcm_reply_path_resolve(rx, &result))
		return result;
	ibcm_probe_decode(&rx->msg, &probe);
	peer = ibcm_peer_find(&rx->sender);
	answer.knows_prober = peer;
	ibcm_peer_put(peer);
	for (i = 0; i < probe.count; i++) {
		generation = ibcm_keepalive_look_up(probe.connections[i].receiver_id,
						    probe.connections[i].sender_id);
		answer.generation = answer.generation ?: generation;
		answer.unknown |= generation ? 0 : BIT(i);
	}
	ibcm_probe_encode_answer(&probe, &answer, &mad);
	ibcm_ah_prepare(port, &rx->reply_path.ah);
	ibcm_send_probe(port, &rx->reply_path, &mad, IBCM_SEND_FIRST, 0);
	return IBCM_RX_DONE;
}
