// SPDX-License-Identifier: GPL-2.0
/*
 * Binding ports and finding listeners. One hash table holds every bound id by namespace, port
 * space and port number, with a lock for each bucket.
 */
#include <linux/jhash.h>
#include <net/inet_hashtables.h>
#include <net/netns/hash.h>

#include "cm_path/hooks.h"
#include "core.h"
#include "port.h"
#include "route/route.h"

#define PORT_BUCKETS 8192
/* How many ephemeral ports to try before accepting one that TCP uses too. */
#define TCP_AVOIDANCE_TRIES 64

static struct rcm_port_bucket {
	spinlock_t lock;	/* guards @ids and their addresses */
	struct hlist_head ids;
} *port_buckets;

int __init rcm_ports_init(void)
{
	size_t i;

	port_buckets = kvcalloc(PORT_BUCKETS, sizeof(*port_buckets), GFP_KERNEL);
	if (!port_buckets)
		return -ENOMEM;
	for (i = 0; i < PORT_BUCKETS; i++)
		spin_lock_init(&port_buckets[i].lock);
	return 0;
}

void rcm_ports_exit(void)
{
	kvfree(port_buckets);
}

static struct rcm_port_bucket *rcm_port_bucket(const struct net *net, u16 space, u16 port)
{
	return &port_buckets[(jhash_1word(space, net_hash_mix(net)) + port) % PORT_BUCKETS];
}

static struct rcm_port_bucket *rcm_port_bucket_of_id(struct rcm_id *id)
{
	return rcm_port_bucket(rcm_net(id), id->port_space, id->port);
}

static bool rcm_id_has_port(struct rcm_id *id, const struct net *net, u16 space, u16 port)
{
	return id->port == port && id->port_space == space && net_eq(rcm_net(id), net);
}

/* An id that wants a port, with the addresses that it will have. Lives on the stack. */
struct rcm_port_claim {
	struct rcm_id *id;
	const union rcm_address *src;
	const union rcm_address *dst;
	u16 space;
	bool ephemeral;
	bool reuseaddr;
};

static bool rcm_addresses_known_to_differ(const union rcm_address *a, const union rcm_address *b)
{
	return !rcm_address_is_wildcard(a) && !rcm_address_is_wildcard(b) &&
	       !rcm_address_equal(a, b);
}

/* An ephemeral port may be shared by connections whose other addresses or ports differ. */
static bool rcm_may_share_ephemeral_port(const struct rcm_port_claim *claim, struct rcm_id *owner)
{
	u16 ours = rcm_address_port(claim->dst), theirs = rcm_address_port(rcm_dst(&owner->pub));

	return (ours && theirs && ours != theirs) ||
	       rcm_addresses_known_to_differ(claim->src, rcm_src(&owner->pub)) ||
	       rcm_addresses_known_to_differ(claim->dst, rcm_dst(&owner->pub));
}

/*
 * Under ip_nonlocal_bind an address and a wildcard clash as they do in TCP. The usual
 * EADDRNOTAVAIL would suggest that the sysctl has had no effect.
 */
static enum cm_reason rcm_nonlocal_conflict(const union rcm_address *address, struct rcm_id *other,
					    const union rcm_address *wildcard)
{
	if (READ_ONCE(other->options.afonly) && address->any.sa_family != wildcard->any.sa_family)
		return CM_REASON_NONE;
	return CM_REASON_PORT_IN_USE;
}

static enum cm_reason rcm_port_conflict(const struct rcm_port_claim *claim, struct rcm_id *owner)
{
	const union rcm_address *theirs = rcm_src(&owner->pub);

	if (claim->ephemeral)
		return rcm_may_share_ephemeral_port(claim, owner) ? CM_REASON_NONE :
								    CM_REASON_PORT_IN_USE;
	if (claim->reuseaddr && READ_ONCE(owner->options.reuseaddr))
		return CM_REASON_NONE;
	if (READ_ONCE(claim->id->options.afonly) && READ_ONCE(owner->options.afonly) &&
	    claim->src->any.sa_family != theirs->any.sa_family)
		return CM_REASON_NONE;
	if (!rcm_address_covers_all(claim->src) && !rcm_address_covers_all(theirs))
		return rcm_address_equal(claim->src, theirs) ? CM_REASON_PORT_IN_USE :
							       CM_REASON_NONE;
	if (rcm_may_bind_nonlocal(claim->id, claim->src))
		return rcm_nonlocal_conflict(claim->src, owner, theirs);
	if (rcm_may_bind_nonlocal(owner, theirs))
		return rcm_nonlocal_conflict(theirs, claim->id, claim->src);
	return CM_REASON_PORT_WILDCARD_CLASH;
}

static enum cm_reason rcm_port_find_conflict(struct rcm_port_bucket *bucket,
					     const struct rcm_port_claim *claim, u16 port)
{
	enum cm_reason reason;
	struct rcm_id *owner;

	hlist_for_each_entry(owner, &bucket->ids, in_ports) {
		if (owner == claim->id ||
		    !rcm_id_has_port(owner, rcm_net(claim->id), claim->space, port))
			continue;
		reason = rcm_port_conflict(claim, owner);
		if (reason)
			return reason;
	}
	return CM_REASON_NONE;
}

static int rcm_port_claim_fail(const struct rcm_port_claim *claim, enum cm_reason reason,
			       int status)
{
	return rcm_fail_ctx(claim->id, reason, status,
			    (struct rcm_failure_ctx){ .local = claim->src, .peer = claim->dst });
}

static int rcm_port_conflict_error(const struct rcm_port_claim *claim, enum cm_reason reason)
{
	bool as_tcp = reason == CM_REASON_PORT_IN_USE || rcm_ps(claim->id)->tcp_bind_rules;

	return reason ? rcm_port_claim_fail(claim, reason, as_tcp ? -EADDRINUSE : -EADDRNOTAVAIL) :
			0;
}

static enum cm_reason rcm_port_try_claim(const struct rcm_port_claim *claim, u16 port)
{
	struct rcm_id *id = claim->id;
	struct rcm_port_bucket *bucket = rcm_port_bucket(rcm_net(id), claim->space, port);
	enum cm_reason reason;

	spin_lock(&bucket->lock);
	reason = rcm_port_find_conflict(bucket, claim, port);
	if (!reason) {
		*rcm_src(&id->pub) = *claim->src;
		*rcm_dst(&id->pub) = *claim->dst;
		rcm_address_set_port(rcm_src(&id->pub), port);
		id->port_space = claim->space;
		id->port = port;
		hlist_add_head(&id->in_ports, &bucket->ids);
	}
	spin_unlock(&bucket->lock);
	return reason;
}

static bool rcm_may_bind_port(struct rcm_id *id, u16 port)
{
	struct net *net = rcm_net(id);

	if (rcm_ps(id)->tcp_bind_rules)
		return !inet_port_requires_bind_service(net, port) ||
		       ns_capable(net->user_ns, CAP_NET_BIND_SERVICE);
	return port >= PROT_SOCK || capable(CAP_NET_BIND_SERVICE);
}

static bool rcm_tcp_port_in_use(struct net *net, u16 port)
{
	struct inet_hashinfo *tcp = net->ipv4.tcp_death_row.hashinfo;
	struct inet_bind_hashbucket *head = &tcp->bhash[inet_bhashfn(net, port, tcp->bhash_size)];
	struct inet_bind_bucket *bound;

	spin_lock_bh(&head->lock);
	inet_bind_bucket_for_each(bound, &head->chain)
		if (bound->port == port && net_eq(ib_net(bound), net))
			break;
	spin_unlock_bh(&head->lock);
	return bound;
}

/*
 * On iWARP the port is a TCP port, and one that a socket has would fail the
 * connect or listen. The device may not be known yet, so avoid those anyway.
 */
static int rcm_port_claim_ephemeral(const struct rcm_port_claim *claim)
{
	/*
	 * The port that was given out last, whose connection may have only just closed. It is
	 * a hint, shared by all port spaces.
	 */
	static u16 last_given;
	u16 avoided = READ_ONCE(last_given);
	struct net *net = rcm_net(claim->id);
	int low, high, count, avoid_tcp, start, i;

	inet_get_local_port_range(net, &low, &high);
	/* Any user can create a namespace and give it a range of privileged ports. */
	if (!rcm_may_bind_port(claim->id, low))
		low = max(low, PROT_SOCK);
	count = high - low + 1;
	if (count < 1)
		return rcm_port_claim_fail(claim, CM_REASON_PORT_PRIVILEGED, -EACCES);
	avoid_tcp = rcm_port_space(claim->space)->avoids_tcp_ports ? TCP_AVOIDANCE_TRIES : 0;
	start = get_random_u32_below(count);
	for (i = 0; i < avoid_tcp + count; i++) {
		u16 port = low + (start + i) % count;

		if (i < avoid_tcp && rcm_tcp_port_in_use(net, port))
			continue;
		if (port != avoided && !rcm_port_try_claim(claim, port)) {
			WRITE_ONCE(last_given, port);
			return 0;
		}
		cond_resched();
	}
	if (avoided >= low && avoided <= high && !rcm_port_try_claim(claim, avoided))
		return 0;
	return rcm_port_claim_fail(claim, CM_REASON_NO_FREE_PORT, -EADDRNOTAVAIL);
}

/* For AF_IB, the masked service ID selects one of the port spaces that the id may use. */
static u16 rcm_choose_ib_port_space(struct rcm_id *id, struct sockaddr_ib *address)
{
	static const u16 spaces[] = { RDMA_PS_IB, RDMA_PS_TCP, RDMA_PS_UDP };
	u64 mask = be64_to_cpu(address->sib_sid_mask);
	u64 service_id = be64_to_cpu(address->sib_sid) & mask;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(spaces); i++) {
		u64 prefix = (u64)spaces[i] << 16;

		if ((id->pub.ps != RDMA_PS_IB && id->pub.ps != spaces[i]) ||
		    (service_id & RDMA_IB_IP_PS_MASK) != (prefix & mask))
			continue;
		address->sib_sid = cpu_to_be64(prefix | service_id);
		address->sib_sid_mask = cpu_to_be64(U64_MAX);
		return spaces[i];
	}
	return 0;
}

/* Returns 0 if the id has no valid port space. */
static u16 rcm_choose_port_space(struct rcm_id *id, union rcm_address *address)
{
	if (address->any.sa_family == AF_IB)
		return rcm_choose_ib_port_space(id, &address->ib);
	return rcm_ps(id)->number;
}

/* Claim @src's port, or an ephemeral one if it has none, and store both addresses in the id. */
int rcm_port_claim(struct rcm_id *id, union rcm_address *src, const union rcm_address *dst)
{
	u16 space = rcm_choose_port_space(id, src);
	u16 port = rcm_address_port(src);
	struct rcm_port_claim claim = {
		id, src, dst, space, !port, READ_ONCE(id->options.reuseaddr)
	};

	if (!space)
		return rcm_port_claim_fail(&claim, CM_REASON_BAD_PORT_SPACE, -EPROTONOSUPPORT);
	if (!port)
		return rcm_port_claim_ephemeral(&claim);
	if (!rcm_may_bind_port(id, port))
		return rcm_port_claim_fail(&claim, CM_REASON_PORT_PRIVILEGED, -EACCES);
	return rcm_port_conflict_error(&claim, rcm_port_try_claim(&claim, port));
}

/* A listener cannot share its address, even if it was bound with reuseaddr. */
int rcm_port_make_exclusive(struct rcm_id *id)
{
	struct rcm_port_claim claim = { id, rcm_src(&id->pub), rcm_dst(&id->pub), id->port_space };
	enum cm_reason reason = CM_REASON_NONE;
	struct rcm_port_bucket *bucket = rcm_port_bucket_of_id(id);

	spin_lock(&bucket->lock);
	if (READ_ONCE(id->options.reuseaddr))
		reason = rcm_port_find_conflict(bucket, &claim, id->port);
	if (!reason)
		WRITE_ONCE(id->options.reuseaddr, false);
	spin_unlock(&bucket->lock);
	return rcm_port_conflict_error(&claim, reason);
}

/* An address that is NULL stays as it is. The id keeps the port that it has claimed. */
void rcm_port_set_addresses(struct rcm_id *id, const union rcm_address *src,
			    const union rcm_address *dst)
{
	struct rcm_port_bucket *bucket = rcm_port_bucket_of_id(id);

	spin_lock(&bucket->lock);
	if (src)
		*rcm_src(&id->pub) = *src;
	if (dst)
		*rcm_dst(&id->pub) = *dst;
	spin_unlock(&bucket->lock);
}

void rcm_port_release(struct rcm_id *id)
{
	struct rcm_port_bucket *bucket = rcm_port_bucket_of_id(id);

	if (!id->port)
		return;
	spin_lock(&bucket->lock);
	hlist_del(&id->in_ports);
	spin_unlock(&bucket->lock);
	id->port = 0;
}

/* The request's addresses are those of another device, so match on where it arrived. */
static bool rcm_proxy_listener_matches(struct rcm_id *id, const struct rcm_listen_key *key)
{
	const struct ib_gid_attr *own = rcm_dev_addr(id)->sgid_attr;

	if (!rcm_proxy_answers_for(id, key->other))
		return false;
	if (rcm_address_covers_all(rcm_src(&id->pub)))
		return true;
	if (rdma_protocol_roce(key->ibdev, key->port_num))
		return own && !memcmp(&own->gid, &key->arrival->gid, sizeof(own->gid));
	return id->pub.device == key->ibdev && id->pub.port_num == key->port_num;
}

/*
 * On InfiniBand nothing else checks that a request's address is ours. A client that still has
 * the old neighbour entry of a failover address must not reach the host that gave it up.
 */
static bool rcm_listener_has_its_address(struct rcm_id *id)
{
	const union rcm_address *own = rcm_src(&id->pub);
	bool present;

	if ((id->dev && !READ_ONCE(id->is_wildcard)) || rcm_address_is_loopback(own))
		return true;
	rcu_read_lock();
	present = rcm_address_netdev_rcu(rcm_net(id), own, false);
	rcu_read_unlock();
	return present;
}

static bool rcm_listener_matches(struct rcm_id *id, const struct rcm_listen_key *key)
{
	const union rcm_address *own = rcm_src(&id->pub);
	sa_family_t family = key->address->any.sa_family;
	bool same_family = own->any.sa_family == family;

	if (!rcm_allows(id, RCM_GOT_REQUEST) || READ_ONCE(id->evq.closed))
		return false;
	if (!rcm_may_use(id, key->ibdev))
		return false;
	if (key->other)
		return rcm_proxy_listener_matches(id, key);
	if (rcm_address_covers_all(own))
		return same_family || (family != AF_IB && !READ_ONCE(id->options.afonly));
	/* A SIDR request does not say which of the port's GIDs it is for. */
	if (family == AF_IB)
		return same_family && id->pub.device == key->ibdev &&
		       id->pub.port_num == key->port_num;
	return rcm_address_equal(own, key->address) && rcm_listener_has_its_address(id);
}

struct rcm_id *rcm_port_find_listener(const struct rcm_listen_key *key)
{
	u16 space = key->service_id >> 16, port = key->service_id;
	struct rcm_port_bucket *bucket = rcm_port_bucket(key->net, space, port);
	struct rcm_id *id;

	spin_lock(&bucket->lock);
	hlist_for_each_entry(id, &bucket->ids, in_ports) {
		if (rcm_id_has_port(id, key->net, space, port) && rcm_listener_matches(id, key)) {
			kref_get(&id->ref);
			break;
		}
	}
	spin_unlock(&bucket->lock);
	return id;
}

static bool rcm_connects_to_loopback(struct rcm_id *id, u16 port)
{
	const union rcm_address *dst = rcm_dst(&id->pub);

	/* The request can arrive before rdma_connect() has changed the state. */
	return rcm_address_is_loopback(dst) && rcm_address_port(dst) == port &&
	       (rcm_allows(id, RCM_CONNECT) || rcm_allows(id, RCM_GOT_RESPONSE));
}

struct rcm_id *rcm_port_find_loopback_client(struct rcm_id *listener, u16 port)
{
	struct net *net = rcm_net(listener);
	struct rcm_port_bucket *bucket = rcm_port_bucket(net, listener->port_space, port);
	struct rcm_id *id;

	spin_lock(&bucket->lock);
	hlist_for_each_entry(id, &bucket->ids, in_ports) {
		if (rcm_id_has_port(id, net, listener->port_space, port) &&
		    rcm_connects_to_loopback(id, listener->port)) {
			kref_get(&id->ref);
			break;
		}
	}
	spin_unlock(&bucket->lock);
	return id;
}
