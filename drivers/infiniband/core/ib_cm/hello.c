// SPDX-License-Identifier: GPL-2.0
/*
 * Hellos find out whether a peer runs this implementation of the CM, which features it has,
 * and whether it has restarted. A hello is sent only when an early copy is due, or to set up
 * a channel to a busy peer (channel.c). No message waits to learn what the peer runs.
 *
 * What we know can be out of date at any moment, because the peer may reboot into another
 * CM. So it only decides whether an extension is worth sending. Each extension must itself
 * be harmless to a CM that does not know it.
 */
#include "channel.h"
#include "codec.h"
#include "hello.h"
#include "id.h"
#include "path.h"
#include "peer.h"
#include "reply_path.h"
#include "trace.h"
#include "tx.h"

/* The least time between hellos while the peer's CM is unknown, and once it is known. */
#define HELLO_INTERVAL		msecs_to_jiffies(200)
#define HELLO_RECHECK_INTERVAL	(10 * HZ)
/* A peer that has ignored this many hellos while it was alive is taken to run another CM. */
#define MAX_IGNORED_HELLOS	3

/*
 * Has the peer shown that it runs this implementation, in this connection's REQ or REP, or in a
 * hello that nothing since has spoken against? Needs the id's lock.
 */
bool ibcm_peer_is_ours(struct ibcm_id *id)
{
	struct ibcm_peer *peer = id->peer;
	bool ours;

	spin_lock(&peer->lock);
	ours = peer->hello.epoch && !peer->hello.ignored;
	spin_unlock(&peer->lock);
	return ours || id->peer_negotiates;
}

/* Returns false once the peer is taken to run another CM, or has said that it lacks @feature. */
bool ibcm_peer_may_support(struct ibcm_id *id, u32 feature)
{
	struct ibcm_peer *peer = id->peer;
	bool supported;

	spin_lock(&peer->lock);
	supported = peer->hello.ignored < MAX_IGNORED_HELLOS &&
	      (!peer->hello.epoch || (peer->hello.features & feature));
	spin_unlock(&peer->lock);
	return supported;
}

static bool ibcm_hello_is_due(const struct ibcm_peer *peer)
{
	bool is_known = peer->hello.ignored >= MAX_IGNORED_HELLOS || peer->hello.confirmed;
	unsigned long interval = is_known ? HELLO_RECHECK_INTERVAL : HELLO_INTERVAL;

	return !peer->hello.updated || jiffies - peer->hello.updated >= interval;
}

static void ibcm_hello_post(struct ibcm_port *port, struct ibcm_route *route, u32 qpn,
			    struct ibcm_hello *hello, bool bundles)
{
	struct ibcm_mad mad;

	hello->features = IBCM_FEATURE_EARLY_COPIES | (bundles ? IBCM_FEATURE_BUNDLES : 0);
	hello->epoch = port->epoch;
	ibcm_encode_hello(hello, &mad);
	ibcm_send_hello(port, route, qpn, &mad);
}

void ibcm_hello_send(struct ibcm_port *port, struct ibcm_route *route, u32 qpn,
		     struct ibcm_hello *hello)
{
	ibcm_hello_post(port, route, qpn, hello, ibcm_channels_enabled());
}

void ibcm_hello_send_if_due(struct ibcm_id *id)
{
	struct ibcm_port *port = ibcm_route_port(id->dev, &id->cm_route);
	struct ibcm_peer *peer = id->peer;
	struct ibcm_hello hello = {};
	bool due;

	spin_lock(&peer->lock);
	due = ibcm_hello_is_due(peer);
	if (due) {
		peer->hello.updated = jiffies;
		peer->hello.confirmed = false;
		peer->hello.outstanding = true;
	}
	spin_unlock(&peer->lock);
	if (!due)
		return;
	ibcm_peer_extend_lifetime(peer);
	ibcm_hello_send(port, &id->cm_route, id->pub.remote_cm_qpn, &hello);
}

/*
 * The peer has responded to a message. Only now does an unanswered hello count as ignored,
 * so that an outage does not make us conclude that the peer runs another CM.
 */
void ibcm_hello_peer_is_alive(struct ibcm_peer *peer)
{
	lockdep_assert_held(&peer->lock);
	if (peer->hello.outstanding && peer->hello.ignored < MAX_IGNORED_HELLOS)
		peer->hello.ignored++;
	peer->hello.outstanding = false;
}

static void ibcm_hello_record(struct ibcm_peer *peer, const struct ibcm_hello *hello)
{
	int i;

	/*
	 * A new epoch means that the peer has restarted, so the old RTT estimates no longer
	 * apply.
	 */
	if (peer->hello.epoch && peer->hello.epoch != hello->epoch)
		for (i = 0; i < IBCM_RTT_CLASSES; i++)
			peer->rtt_classes[i].rtt = (struct ibcm_rtt) {};
	peer->hello.epoch = hello->epoch;
	peer->hello.features = hello->features;
	peer->hello.updated = jiffies;
	peer->hello.confirmed = true;
}

/*
 * @sender has sent a hello, or an early copy if @hello is NULL, so it runs this
 *	implementation. This updates an existing peer, but never creates one.
 */
void ibcm_hello_note_sender(const struct ibcm_peer_key *sender, const struct ibcm_hello *hello)
{
	struct ibcm_peer *peer = ibcm_peer_find(sender);

	if (!peer)
		return;
	spin_lock_irq(&peer->lock);
	peer->hello.ignored = 0;
	peer->hello.outstanding = false;
	if (hello)
		ibcm_hello_record(peer, hello);
	spin_unlock_irq(&peer->lock);
	ibcm_peer_put(peer);
}

/*
 * Handles a received hello. If the reply would need a neighbour lookup, none is sent: the
 * sender will ask again.
 */
void ibcm_hello_receive(struct ibcm_rx *rx, const struct ibcm_hello *hello)
{
	struct ibcm_hello reply = { .purpose = hello->purpose, .channel = hello->channel };
	struct ibcm_port *port = rx->sender.port;
	int qpn = ibcm_channels_enabled() ? 0 : -EOPNOTSUPP;
	enum ibcm_rx_result unused;

	trace_icm_hello(rx->sender.gid.raw, rx->sender.lid, hello);
	ibcm_hello_note_sender(&rx->sender, hello);
	ibcm_channel_rx_hello(rx, hello);
	if (hello->is_reply || hello->purpose == IBCM_HELLO_CLOSING ||
	    !ibcm_reply_path_resolve(rx, &unused))
		return;
	if (hello->purpose == IBCM_HELLO_ASK && !qpn)
		qpn = rx->reply_path.pkey_index == IBCM_BUNDLE_PKEY_INDEX ?
		      ibcm_bundle_qp_request(port, hello->channel) : -EOPNOTSUPP;
	reply.is_reply = true;
	reply.qpn = max(qpn, 0);
	ibcm_ah_prepare(port, &rx->reply_path.ah);
	ibcm_hello_post(port, &rx->reply_path, 1, &reply, qpn >= 0);
}
