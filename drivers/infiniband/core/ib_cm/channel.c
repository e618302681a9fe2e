// SPDX-License-Identifier: GPL-2.0
/*
 * Channels. While many messages go to one peer that also runs this CM, they travel in
 * bundles (bundle.c) between QPs of our own (bundle_qp.c) instead of to QP 1. A channel is
 * the sender's state for one route; the receiver keeps none. It only carries MADs, so the
 * state table, the timers and the checks on receipt are the same either way.
 *
 * Until a channel is FENCING, and once it is DOWN, messages go to QP 1:
 *
 * ASKING   A hello asks for the number of the peer's bundle QP. Another CM ignores it.
 * PROBING  A probe of full size tests both QPs and the path between them.
 * FENCING  Messages are queued, while a second hello follows the last message to QP 1.
 *          Its reply shows that no bundle can overtake an earlier message.
 * UP       Bundles are sent. Some are probes too, and their acknowledgments bring credit.
 * DOWN     The peer has no bundle QP, or has stopped acknowledging. The channel stays for
 *          a while, so that we do not ask again at once.
 *
 * A channel that is idle is freed.
 */
#include <cm_common/pending_count.h>
#include <compat/kernel.h>
#include <linux/hashtable.h>
#include <linux/hrtimer.h>
#include <linux/moduleparam.h>

#include "ah_cache.h"
#include "bundle_qp.h"
#include "channel.h"
#include "hello.h"
#include "reply_path.h"
#include "rx.h"
#include "trace.h"
#include "tx.h"
#include "window.h"

#define MAX_CHANNELS		1024	/* for each port */
/* The bundles that may wait in one channel. Beyond that, its messages go to QP 1. */
#define MAX_QUEUED_BUNDLES	32
/* A route is busy once this many messages have shared one cached address handle. */
#define BUSY_MESSAGES		128
/* The whole set-up may take this long. */
#define SETUP_TIMEOUT		(2 * HZ)
/* The time until a hello or probe is sent again: if the peer is opening its QP, or is silent. */
#define POLL_INTERVAL		msecs_to_jiffies(2)
#define RESEND_INTERVAL		msecs_to_jiffies(200)
/* A peer that ignores this many hellos is taken to run another CM. */
#define MAX_SILENT_ASKS		2
/* Short enough that a lost message's last early copy still comes in time to go to QP 1. */
#define ACK_TIMEOUT		(HZ / 2)
#define IDLE_TIME		HZ
#define DOWN_TIME		(10 * HZ)
/* A bundle waits for more messages for one RTT, within these limits. */
#define MIN_CORK_US		20U
#define MAX_CORK_US		4000U

static bool channels = true;
module_param(channels, bool, 0644);
MODULE_PARM_DESC(channels, "Set up channels that bundle the messages for busy peers (default: Y)");

enum ibcm_channel_state {
	IBCM_CHANNEL_ASKING,
	IBCM_CHANNEL_PROBING,
	IBCM_CHANNEL_FENCING,
	IBCM_CHANNEL_UP,
	IBCM_CHANNEL_DOWN,
};

/**
 * struct ibcm_channel - the messages that take one route to a peer's bundle QP
 * @av: the key; constant
 * @port: constant
 * @number: a random number, by which replies name the channel; constant
 * @by_av: under ibcm_channels_lock, and read under RCU
 * @by_number: likewise
 * @work: sends what is due, and frees the channel
 * @cork_timer: runs @work when a bundle has waited long enough
 * @lock: guards the rest. It is taken with interrupts off, also under an id's lock.
 * @state: see the top of the file
 * @route: where bundles go. It has no GID entry once the channel is DOWN.
 * @queue: the bundles that are not posted yet, each a struct ibcm_tx_bundle
 * @queued: the length of @queue
 * @remote_qpn: the peer's bundle QP, or 0 while that is unknown
 * @remote_epoch: the epoch of the peer's port
 * @rtt_us: the smoothed time from a probe to its acknowledgment
 * @silent_asks: how many hellos in a row have had no reply
 * @corked: @cork_timer is running
 * @awaits_ack: a probe has been sent, and no acknowledgment has come since
 * @closing: the port is closing, so @work must free the channel
 * @deadline: when the state ends; while UP, when an acknowledgment is overdue
 * @next_probe: when the next hello or probe is due
 * @used_at: when a message was last sent
 * @rcu: frees the struct
 */
struct ibcm_channel {
	struct ibcm_av av;
	struct ibcm_port *port;
	u32 number;
	struct hlist_node by_av;
	struct hlist_node by_number;
	struct delayed_work work;
	struct hrtimer cork_timer;

	spinlock_t lock;	/* see above */
	enum ibcm_channel_state state;
	struct ibcm_route route;
	struct list_head queue;
	u32 queued;
	u32 remote_qpn;
	u32 remote_epoch;
	u32 rtt_us;
	u8 silent_asks;
	bool corked;
	bool awaits_ack;
	bool closing;
	unsigned long deadline;
	unsigned long next_probe;
	unsigned long used_at;
	struct rcu_head rcu;
};

static DEFINE_HASHTABLE(ibcm_channels_by_av, 10);
static DEFINE_HASHTABLE(ibcm_channels_by_number, 10);
/* Taken with interrupts off, also under an id's lock. */
static DEFINE_SPINLOCK(ibcm_channels_lock);

bool ibcm_channels_enabled(void)
{
	/* Administrators turn that parameter off to send no hellos. */
	return READ_ONCE(channels) && READ_ONCE(ibcm_early_retries);
}

static u32 ibcm_now_us(void)
{
	return ktime_to_us(ktime_get());
}

static void ibcm_channel_set_state(struct ibcm_channel *channel, enum ibcm_channel_state state,
				   const char *why)
{
	static const char * const names[] = {
		[IBCM_CHANNEL_ASKING] = "ASKING",
		[IBCM_CHANNEL_PROBING] = "PROBING",
		[IBCM_CHANNEL_FENCING] = "FENCING",
		[IBCM_CHANNEL_UP] = "UP",
		[IBCM_CHANNEL_DOWN] = "DOWN",
	};

	trace_icm_channel(channel, names[channel->state], why, names[state]);
	channel->state = state;
}

/* Sends the messages of the queued bundles to QP 1, in order. */
static void ibcm_channel_unbundle_queue(struct ibcm_channel *channel, bool may_hold)
{
	struct ibcm_tx_bundle *bundle, *next;
	struct ibcm_mad mad;
	u16 offset;

	list_for_each_entry_safe(bundle, next, &channel->queue, node) {
		for (offset = IBCM_BUNDLE_HEADER_SIZE; offset < bundle->length;) {
			offset = ibcm_bundle_extract(bundle->bytes, offset, &mad);
			ibcm_send_unbundled(channel->port, &channel->route, &mad, may_hold);
		}
		kfree(bundle);
	}
	INIT_LIST_HEAD(&channel->queue);
}

/* A channel that has never been UP is not tried again for DOWN_TIME; any other is, soon. */
static void ibcm_channel_take_down(struct ibcm_channel *channel, const char *why)
{
	if (channel->state == IBCM_CHANNEL_DOWN)
		return;
	channel->deadline = jiffies + (channel->state == IBCM_CHANNEL_UP ? IDLE_TIME : DOWN_TIME);
	ibcm_channel_set_state(channel, IBCM_CHANNEL_DOWN, why);
	ibcm_channel_unbundle_queue(channel, true);
	rdma_destroy_ah_attr(&channel->route.ah);
}

/* Takes down a channel that is UP, and whose latest bundles have probably been lost. */
static void ibcm_channel_fail(struct ibcm_channel *channel, const char *why)
{
	struct ibcm_peer_key key;

	ibcm_route_peer_key(&channel->route, channel->port, &key);
	ibcm_peer_note_lost_channel(&key);
	ibcm_channel_take_down(channel, why);
}

/* Takes over @bundle on success. It is padded with zeros up to @size. */
static int ibcm_channel_post(struct ibcm_channel *channel, struct ibcm_tx_bundle *bundle, u16 size)
{
	struct ibcm_bundle_header header = {
		.length = bundle->length,
		.epoch = channel->remote_epoch,
		.channel = channel->number,
	};
	int ret;

	if (time_after_eq(jiffies, channel->next_probe)) {
		ret = ibcm_bundle_qp_request(channel->port, channel->number);
		if (ret <= 0)
			return ret ?: -ENOBUFS;
		header.flags = IBCM_BUNDLE_PROBE;
		header.reply_qpn = ret;
		header.timestamp = ibcm_now_us();
	}
	ibcm_bundle_encode_header(&header, bundle->bytes);
	memset(bundle->bytes + bundle->length, 0, size - bundle->length);
	ret = ibcm_bundle_qp_post(channel->port, channel->number, bundle, size, &channel->route.ah,
				  channel->remote_qpn);
	if (ret || !header.flags)
		return ret;
	channel->next_probe = jiffies + ACK_TIMEOUT / 4;
	if (channel->state == IBCM_CHANNEL_UP && !channel->awaits_ack) {
		channel->awaits_ack = true;
		channel->deadline = jiffies + ACK_TIMEOUT;
	}
	return 0;
}

/* Sends a probe without messages, of @size bytes. */
static int ibcm_channel_probe(struct ibcm_channel *channel, u16 size)
{
	struct ibcm_tx_bundle *bundle = ibcm_tx_bundle_alloc();
	int ret = bundle ? ibcm_channel_post(channel, bundle, size) : -ENOBUFS;

	if (ret)
		kfree(bundle);
	return ret;
}

static void ibcm_channel_cork(struct ibcm_channel *channel)
{
	u32 us = clamp(channel->rtt_us, MIN_CORK_US, MAX_CORK_US);

	if (channel->corked)
		return;
	channel->corked = true;
	hrtimer_start(&channel->cork_timer, ns_to_ktime(us * NSEC_PER_USEC), HRTIMER_MODE_REL);
}

/* A driver must not be called in a timer's context; see timer.c. */
static enum hrtimer_restart ibcm_channel_cork_expired(struct hrtimer *timer)
{
	mod_delayed_work(ibcm_wq, &container_of(timer, struct ibcm_channel, cork_timer)->work, 0);
	return HRTIMER_NORESTART;
}

/* Posts the queued bundles of a channel that is UP. With @more, the last one keeps filling. */
static void ibcm_channel_flush(struct ibcm_channel *channel, bool more)
{
	struct ibcm_tx_bundle *bundle, *next;
	int ret = 0;

	list_for_each_entry_safe(bundle, next, &channel->queue, node) {
		if (more && list_is_singular(&channel->queue))
			break;
		list_del(&bundle->node);
		ret = ibcm_channel_post(channel, bundle, bundle->length);
		if (ret) {
			list_add(&bundle->node, &channel->queue);
			break;
		}
		channel->queued--;
	}
	if (ret && ret != -ENOBUFS)
		ibcm_channel_fail(channel, "SEND_FAILED");
	else if (!list_empty(&channel->queue))
		ibcm_channel_cork(channel);
	/* A send ring that stays full counts like a peer that stays silent. */
	if (ret == -ENOBUFS && !channel->awaits_ack) {
		channel->awaits_ack = true;
		channel->deadline = jiffies + ACK_TIMEOUT;
	}
}

/* Returns false if the queue is full, or an allocation fails. */
static bool ibcm_channel_enqueue(struct ibcm_channel *channel, const struct ibcm_tx *tx)
{
	struct ibcm_tx_bundle *bundle =
		list_last_entry(&channel->queue, struct ibcm_tx_bundle, node);
	const struct ibcm_mad *mad = tx->mad;
	struct ibcm_mad marked;

	if (tx->type == IBCM_SEND_EARLY) {
		marked = *mad;
		ibcm_mark_early(&marked);
		mad = &marked;
	}
	if (!list_empty(&channel->queue) && ibcm_bundle_append(bundle->bytes, &bundle->length, mad))
		return true;
	bundle = channel->queued < MAX_QUEUED_BUNDLES ? ibcm_tx_bundle_alloc() : NULL;
	if (!bundle)
		return false;
	channel->queued++;
	list_add_tail(&bundle->node, &channel->queue);
	return ibcm_bundle_append(bundle->bytes, &bundle->length, mad);
}

/* Returns true if the channel has taken the message. */
static bool ibcm_channel_carry(struct ibcm_channel *channel, const struct ibcm_tx *tx)
{
	if (channel->state != IBCM_CHANNEL_FENCING && channel->state != IBCM_CHANNEL_UP)
		return false;
	if (!ibcm_channel_enqueue(channel, tx)) {
		/* @tx is past the hold queue, and must not overtake the messages before it. */
		ibcm_channel_unbundle_queue(channel, false);
		ibcm_channel_take_down(channel, "NO_ROOM");
		return false;
	}
	channel->used_at = jiffies;
	if (channel->state != IBCM_CHANNEL_UP)
		return true;
	/* If the loss is the channel's fault, find out while there are early copies left. */
	if (tx->type != IBCM_SEND_FIRST && !channel->awaits_ack)
		channel->next_probe = jiffies;
	/* The DREQs of a device that is being removed come all at once, and only once. */
	ibcm_channel_flush(channel,
			   (tx->hints & IBCM_TX_MORE) || READ_ONCE(channel->port->dev->removed));
	return true;
}

static void ibcm_channel_send_hello(struct ibcm_channel *channel, enum ibcm_hello_purpose purpose)
{
	struct ibcm_hello hello = { .purpose = purpose, .channel = channel->number };

	ibcm_hello_send(channel->port, &channel->route, 1, &hello);
}

/* Sends the hello or probe that the set-up is waiting to have answered. */
static void ibcm_channel_solicit(struct ibcm_channel *channel)
{
	int ret;

	if (channel->state == IBCM_CHANNEL_PROBING) {
		ret = ibcm_channel_probe(channel, IBCM_BUNDLE_SIZE);
		if (ret == -ENOBUFS)
			channel->next_probe = jiffies + POLL_INTERVAL;
		else if (ret)
			ibcm_channel_take_down(channel, "NO_LOCAL_QP");
	} else if (channel->state == IBCM_CHANNEL_FENCING) {
		ibcm_channel_send_hello(channel, IBCM_HELLO_FENCE);
		channel->next_probe = jiffies + usecs_to_jiffies(4 * channel->rtt_us) +
				      msecs_to_jiffies(IBCM_MIN_RTO_MS);
	} else if (channel->silent_asks++ < MAX_SILENT_ASKS) {
		ibcm_channel_send_hello(channel, IBCM_HELLO_ASK);
		channel->next_probe = jiffies + RESEND_INTERVAL;
	} else {
		/* A reply that is merely late is still taken. */
		channel->next_probe = channel->deadline;
	}
}

static void ibcm_channel_tend(struct ibcm_channel *channel)
{
	channel->corked = false;
	ibcm_channel_flush(channel, false);
	if (channel->state != IBCM_CHANNEL_UP)
		return;
	if (!channel->awaits_ack) {
		if (time_before(jiffies, channel->used_at + IDLE_TIME))
			return;
		ibcm_channel_take_down(channel, "IDLE");
		channel->deadline = jiffies;
	} else if (time_after_eq(jiffies, channel->deadline)) {
		ibcm_channel_fail(channel, "NO_ACK");
	} else if (time_after_eq(jiffies, channel->next_probe)) {
		ibcm_channel_probe(channel, IBCM_BUNDLE_HEADER_SIZE);
	}
}

/* Returns how long until the channel needs attention again; 0 or less if it is to be freed. */
static long ibcm_channel_advance(struct ibcm_channel *channel)
{
	if (channel->state == IBCM_CHANNEL_UP)
		ibcm_channel_tend(channel);
	else if (time_after_eq(jiffies, channel->deadline))
		ibcm_channel_take_down(channel, "TIMEOUT");
	else if (channel->state != IBCM_CHANNEL_DOWN && time_after_eq(jiffies, channel->next_probe))
		ibcm_channel_solicit(channel);

	if (channel->state == IBCM_CHANNEL_UP)
		return ACK_TIMEOUT / 4;
	if (channel->state == IBCM_CHANNEL_DOWN)
		return channel->closing ? 0 : channel->deadline - jiffies;
	return max(min_t(long, channel->next_probe - jiffies, channel->deadline - jiffies), 1L);
}

/* Nothing runs the work item of a channel that is DOWN, but for ibcm_channels_exit(). */
static void ibcm_channel_free(struct ibcm_channel *channel)
{
	struct ibcm_port *port = channel->port;

	spin_lock_irq(&ibcm_channels_lock);
	hash_del_rcu(&channel->by_av);
	hash_del_rcu(&channel->by_number);
	spin_unlock_irq(&ibcm_channels_lock);
	hrtimer_cancel(&channel->cork_timer);
	cancel_delayed_work(&channel->work);
	kfree_rcu(channel, rcu);
	cm_pending_count_dec(&port->channels);
}

static void ibcm_channel_work(struct work_struct *work)
{
	struct ibcm_channel *channel = container_of(work, struct ibcm_channel, work.work);
	long delay;

	spin_lock_irq(&channel->lock);
	delay = ibcm_channel_advance(channel);
	if (delay > 0)
		queue_delayed_work(ibcm_wq, &channel->work, delay);
	else
		channel->closing = true;
	spin_unlock_irq(&channel->lock);
	if (delay <= 0)
		ibcm_channel_free(channel);
}

/*
 * The routes of active and passive ids to one peer differ in rate and hop limit. They share a
 * channel, so that a REP cannot overtake the DREQ for its QP number.
 */
static void ibcm_channel_key(struct ibcm_av *av, struct ibcm_port *port,
			     const struct ibcm_route *route)
{
	ibcm_av_init(av, port, &route->ah);
	av->rate = 0;
	av->hop_limit = 0;
}

/* Needs RCU or ibcm_channels_lock. */
static struct ibcm_channel *ibcm_channel_find(const struct ibcm_av *av)
{
	struct ibcm_channel *channel;

	hash_for_each_possible_rcu(ibcm_channels_by_av, channel, by_av, ibcm_av_hash(av),
				   lockdep_is_held(&ibcm_channels_lock))
		if (ibcm_av_equal(&channel->av, av))
			return channel;
	return NULL;
}

static void ibcm_channel_create(struct ibcm_port *port, const struct ibcm_route *route)
{
	struct ibcm_channel *channel;
	unsigned long flags;
	bool added;

	if (!ibcm_channels_enabled() || READ_ONCE(port->dev->removed) ||
	    atomic_read(&port->channels) >= MAX_CHANNELS)
		return;
	channel = kzalloc(sizeof(*channel), GFP_ATOMIC | __GFP_NOWARN);
	if (!channel)
		return;
	ibcm_channel_key(&channel->av, port, route);
	channel->port = port;
	channel->number = get_random_u32();
	INIT_DELAYED_WORK(&channel->work, ibcm_channel_work);
	cm_hrtimer_setup(&channel->cork_timer, ibcm_channel_cork_expired);
	spin_lock_init(&channel->lock);
	INIT_LIST_HEAD(&channel->queue);
	channel->deadline = jiffies + SETUP_TIMEOUT;
	channel->next_probe = jiffies;

	spin_lock_irqsave(&ibcm_channels_lock, flags);
	/* ibcm_channels_exit() takes this lock after the flag has been set. */
	added = !READ_ONCE(port->dev->removed) && !ibcm_channel_find(&channel->av);
	if (added) {
		ibcm_route_copy(&channel->route, route);
		atomic_inc(&port->channels);
		hash_add_rcu(ibcm_channels_by_av, &channel->by_av, ibcm_av_hash(&channel->av));
		hash_add_rcu(ibcm_channels_by_number, &channel->by_number, channel->number);
		queue_delayed_work(ibcm_wq, &channel->work, 0);
	}
	spin_unlock_irqrestore(&ibcm_channels_lock, flags);
	if (!added)
		kfree(channel);
}

/* Sends @tx on its route's channel if there is one, and otherwise to QP 1. */
int ibcm_channel_send(struct ibcm_port *port, const struct ibcm_tx *tx)
{
	struct ibcm_channel *channel = NULL;
	unsigned long flags;
	struct ibcm_av av;
	u32 ah_uses;
	int ret = 0;
	bool done;

	if (tx->qpn != 1 || tx->route->pkey_index != IBCM_BUNDLE_PKEY_INDEX ||
	    (tx->hints & IBCM_TX_QP1))
		return ibcm_post_mad(port, tx, &ah_uses);
	if (atomic_read(&port->channels)) {
		ibcm_channel_key(&av, port, tx->route);
		channel = ibcm_channel_find(&av);
	}
	if (!channel) {
		ret = ibcm_post_mad(port, tx, &ah_uses);
		if (!ret && (ah_uses >= BUSY_MESSAGES || (tx->hints & IBCM_TX_BUSY)))
			ibcm_channel_create(port, tx->route);
		return ret;
	}

	spin_lock_irqsave(&channel->lock, flags);
	done = ibcm_channel_carry(channel, tx);
	/* The fence is about to be sent, and must not overtake this MAD. */
	if (!done && channel->state == IBCM_CHANNEL_PROBING) {
		ret = ibcm_post_mad(port, tx, &ah_uses);
		done = true;
	}
	spin_unlock_irqrestore(&channel->lock, flags);
	return done ? ret : ibcm_post_mad(port, tx, &ah_uses);
}

/* Returns the channel that a reply to @port names. Needs RCU. */
static struct ibcm_channel *ibcm_channel_find_number(const struct ibcm_port *port, u32 number)
{
	struct ibcm_channel *channel;

	hash_for_each_possible_rcu(ibcm_channels_by_number, channel, by_number, number)
		if (channel->number == number && channel->port == port)
			return channel;
	return NULL;
}

/* Needs the channel's lock. */
static bool ibcm_channel_leads_to(const struct ibcm_channel *channel,
				  const struct ibcm_peer_key *sender)
{
	return channel->state != IBCM_CHANNEL_DOWN && ibcm_route_leads_to(&channel->route, sender);
}

static void ibcm_channel_enter(struct ibcm_channel *channel, enum ibcm_channel_state state,
			       const char *why)
{
	ibcm_channel_set_state(channel, state, why);
	channel->next_probe = jiffies;
	mod_delayed_work(ibcm_wq, &channel->work, 0);
}

static void ibcm_channel_rx_reply(struct ibcm_channel *channel, const struct ibcm_hello *reply)
{
	if (channel->state == IBCM_CHANNEL_FENCING && reply->purpose == IBCM_HELLO_FENCE) {
		channel->used_at = jiffies;
		ibcm_channel_set_state(channel, IBCM_CHANNEL_UP, "FENCE");
		channel->next_probe = jiffies + IBCM_PROBE_INTERVAL;
		ibcm_channel_flush(channel, false);
	} else if (channel->state != IBCM_CHANNEL_ASKING || reply->purpose != IBCM_HELLO_ASK) {
		return;
	} else if (!(reply->features & IBCM_FEATURE_BUNDLES)) {
		ibcm_channel_take_down(channel, "REFUSED");
	} else if (reply->qpn > 1) {
		channel->remote_qpn = reply->qpn;
		channel->remote_epoch = reply->epoch;
		ibcm_channel_enter(channel, IBCM_CHANNEL_PROBING, "REPLY");
	} else {
		/* The peer is opening its QP. Open ours meanwhile. */
		ibcm_bundle_qp_request(channel->port, channel->number);
		channel->silent_asks = 0;
		channel->next_probe = jiffies + POLL_INTERVAL;
		mod_delayed_work(ibcm_wq, &channel->work, POLL_INTERVAL);
	}
}

/* The port that @sender stands for is closing, and its bundle QPs with it. */
static void ibcm_channels_peer_closed(const struct ibcm_peer_key *sender, u32 epoch)
{
	struct ibcm_channel *channel;
	unsigned int bucket;

	hash_for_each_rcu(ibcm_channels_by_av, bucket, channel, by_av) {
		if (channel->port != sender->port)
			continue;
		spin_lock_irq(&channel->lock);
		if (channel->remote_qpn && channel->remote_epoch == epoch &&
		    ibcm_channel_leads_to(channel, sender))
			ibcm_channel_take_down(channel, "PEER_CLOSED");
		spin_unlock_irq(&channel->lock);
	}
}

void ibcm_channel_rx_hello(const struct ibcm_rx *rx, const struct ibcm_hello *hello)
{
	struct ibcm_channel *channel = NULL;

	if (!atomic_read(&rx->sender.port->channels))
		return;
	rcu_read_lock();
	if (hello->purpose == IBCM_HELLO_CLOSING)
		ibcm_channels_peer_closed(&rx->sender, hello->epoch);
	else if (hello->is_reply)
		channel = ibcm_channel_find_number(rx->sender.port, hello->channel);
	if (channel) {
		spin_lock_irq(&channel->lock);
		if (ibcm_channel_leads_to(channel, &rx->sender))
			ibcm_channel_rx_reply(channel, hello);
		spin_unlock_irq(&channel->lock);
	}
	rcu_read_unlock();
}

static void ibcm_channel_acknowledged(struct ibcm_channel *channel, u32 timestamp)
{
	u32 rtt_us = min_t(u32, ibcm_now_us() - timestamp, USEC_PER_SEC);

	channel->rtt_us = channel->rtt_us ? (3 * channel->rtt_us + rtt_us) / 4 : rtt_us;
	channel->awaits_ack = false;
	if (channel->state == IBCM_CHANNEL_UP) {
		channel->next_probe = jiffies + IBCM_PROBE_INTERVAL;
	} else if (channel->state == IBCM_CHANNEL_PROBING) {
		channel->deadline = jiffies + ACK_TIMEOUT;
		ibcm_channel_enter(channel, IBCM_CHANNEL_FENCING, "ACK");
	}
}

void ibcm_channel_rx_ack(struct ibcm_port *port, struct ib_wc *wc, struct ib_grh *grh,
			 const struct ibcm_bundle_header *ack)
{
	struct ibcm_rx *rx = ibcm_rx_alloc_bundled(port, wc, grh);
	struct ibcm_channel *channel;
	bool valid = false;

	if (!rx)
		return;
	rcu_read_lock();
	channel = ibcm_channel_find_number(port, ack->channel);
	if (channel) {
		spin_lock_irq(&channel->lock);
		valid = ibcm_channel_leads_to(channel, &rx->sender);
		if (valid)
			ibcm_channel_acknowledged(channel, ack->timestamp);
		spin_unlock_irq(&channel->lock);
	}
	rcu_read_unlock();
	if (valid)
		ibcm_window_set_credit(&rx->sender, ack->credit);
	ibcm_rx_free(rx);
}

/* @probe has the credit to grant. If no acknowledgment can be sent, the peer probes again. */
void ibcm_channel_rx_probe(struct ibcm_port *port, struct ib_wc *wc, struct ib_grh *grh,
			   const struct ibcm_bundle_header *probe)
{
	struct ibcm_rx *rx = ibcm_rx_alloc_bundled(port, wc, grh);
	struct ibcm_tx_bundle *bundle = ibcm_tx_bundle_alloc();
	struct ibcm_bundle_header ack = *probe;
	enum ibcm_rx_result unused;

	ack.flags = IBCM_BUNDLE_ACK;
	ack.length = IBCM_BUNDLE_HEADER_SIZE;
	if (rx && bundle && probe->reply_qpn > 1 && ibcm_reply_path_resolve(rx, &unused)) {
		ibcm_bundle_encode_header(&ack, bundle->bytes);
		ibcm_ah_prepare(port, &rx->reply_path.ah);
		if (!ibcm_bundle_qp_post(port, ack.channel, bundle, ack.length, &rx->reply_path.ah,
					 probe->reply_qpn))
			bundle = NULL;
	}
	kfree(bundle);
	if (rx)
		ibcm_rx_free(rx);
}

/* Tells the peer, so that it does not go on sending to a QP that is gone. */
static void ibcm_channel_close(struct ibcm_channel *channel)
{
	spin_lock_irq(&channel->lock);
	if (channel->state == IBCM_CHANNEL_UP)
		ibcm_channel_flush(channel, false);
	/* Closing the QP waits for this send, which is signalled, and so for the earlier ones. */
	if (channel->state == IBCM_CHANNEL_UP)
		ibcm_channel_probe(channel, IBCM_BUNDLE_HEADER_SIZE);
	if (channel->state != IBCM_CHANNEL_DOWN && channel->remote_qpn)
		ibcm_channel_send_hello(channel, IBCM_HELLO_CLOSING);
	ibcm_channel_take_down(channel, "CLOSING");
	if (!channel->closing)
		mod_delayed_work(ibcm_wq, &channel->work, 0);
	channel->closing = true;
	spin_unlock_irq(&channel->lock);
}

/* The device is marked as removed, but the port is still open. Waits for its channels to go. */
void ibcm_channels_exit(struct ibcm_port *port)
{
	struct ibcm_channel *channel;
	unsigned int bucket;

	/* A channel that is not in the table by now will not be added. */
	spin_lock_irq(&ibcm_channels_lock);
	spin_unlock_irq(&ibcm_channels_lock);
	if (!atomic_read(&port->channels))
		return;
	rcu_read_lock();
	hash_for_each_rcu(ibcm_channels_by_av, bucket, channel, by_av)
		if (channel->port == port)
			ibcm_channel_close(channel);
	rcu_read_unlock();
	cm_pending_count_wait(&port->channels);
}
