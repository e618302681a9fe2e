// SPDX-License-Identifier: GPL-2.0
/*
 * Reserving an SDP socket's port number in TCP.
 *
 * A port number must have one owner across TCP and SDP, or a client that tries both could reach
 * another user's server. So we search TCP's table of bound sockets for another user's, and then
 * hold the number there with a reservation: a TCP socket that is bound and never listens. TCP's own
 * check then keeps later sockets off the port, except those of the same user with SO_REUSEPORT.
 *
 * Every function here needs a socket whose id is bound.
 */
#include <compat/socket.h>
#include <linux/fdtable.h>
#include <net/ipv6.h>

#include "cm.h"
#include "iwarp/iwarp.h"

/**
 * struct sdp_port_search - a search of the TCP sockets that overlap an SDP socket's address
 * @ssk: the SDP socket
 * @matches: the test for each TCP socket, which may be in TIME_WAIT and have only a sock_common
 * @caller_sk: a matching socket that the calling process has open, with a reference; or NULL
 */
struct sdp_port_search {
	struct sdp_sock *ssk;
	bool (*matches)(const struct sdp_port_search *search, const struct sock *other);
	struct sock *caller_sk;
};

static bool sdp_port_overlaps(struct sdp_sock *ssk, const struct sock *other)
{
	bool other_v6 = other->sk_family == AF_INET6 &&
			!ipv6_addr_v4mapped(&other->sk_v6_rcv_saddr);
	bool other_any = other_v6 ? ipv6_addr_any(&other->sk_v6_rcv_saddr) : !other->sk_rcv_saddr;
	const union sdp_address *local = &ssk->local;
	int interface = READ_ONCE(other->sk_bound_dev_if);
	int own_interface = READ_ONCE(sdp_to_sk(ssk)->sk_bound_dev_if);

	if (interface && own_interface && interface != own_interface)
		return false;
	if (local->any.sa_family == AF_INET) {
		if (other_v6)
			return other_any && !other->sk_ipv6only;
		return other_any || sdp_address_is_any(local) ||
		       local->v4.sin_addr.s_addr == other->sk_rcv_saddr;
	}
	if (!other_v6)
		return sdp_is_dual_stack(ssk);
	if (local->v6.sin6_scope_id && interface && local->v6.sin6_scope_id != interface)
		return false;
	return other_any || sdp_address_is_any(local) ||
	       ipv6_addr_equal(&local->v6.sin6_addr, &other->sk_v6_rcv_saddr);
}

static bool sdp_port_match_any(const struct sdp_port_search *search, const struct sock *other)
{
	return true;
}

static bool sdp_port_same_owner(const struct sdp_port_search *search, const struct sock *other)
{
	return other == search->caller_sk ||
	       uid_eq(READ_ONCE(other->sk_uid), sdp_to_sk(search->ssk)->sk_uid);
}

/* A connection, even in TIME_WAIT, takes no new clients and so does not own its port. */
static bool sdp_port_match_other_owner(const struct sdp_port_search *search,
				       const struct sock *other)
{
	u8 state = READ_ONCE(other->sk_state);

	if (state != TCP_LISTEN && state != TCP_CLOSE)
		return false;
	/* As in TCP, sockets with SO_REUSEADDR may share a port until one of them listens. */
	if (state == TCP_CLOSE && other->sk_reuse && sdp_to_sk(search->ssk)->sk_reuse)
		return false;
	return !sdp_port_same_owner(search, other);
}

static bool sdp_port_match_own_bound(const struct sdp_port_search *search, const struct sock *other)
{
	return READ_ONCE(other->sk_state) == TCP_CLOSE && sdp_port_same_owner(search, other);
}

/* Would @other conflict, by TCP's rule, with a listener that has SO_REUSEADDR? */
static bool sdp_port_match_listen_conflict(const struct sdp_port_search *search,
					   const struct sock *other)
{
	return !other->sk_reuse || READ_ONCE(other->sk_state) == TCP_LISTEN;
}

static bool sdp_port_sock_matches(const struct sock *other, const void *context)
{
	const struct sdp_port_search *search = context;
	struct socket *reservation = search->ssk->cm->reservation;

	return (!reservation || other != reservation->sk) && other != search->ssk->tcp_half &&
	       sdp_port_overlaps(search->ssk, other) && search->matches(search, other);
}

/* TCP holds this chain's lock throughout its check for each bind() and listen() of the port. */
static struct inet_bind_hashbucket *sdp_port_hash_chain(struct sdp_sock *ssk)
{
	struct net *net = sdp_net(ssk);
	struct inet_hashinfo *table = net->ipv4.tcp_death_row.hashinfo;

	return &table->bhash[inet_bhashfn(net, sdp_address_port(&ssk->local), table->bhash_size)];
}

/* Search every bucket of the port, since each VRF has its own. */
static bool sdp_port_search_locked(const struct sdp_port_search *search)
{
	struct sdp_sock *ssk = search->ssk;
	struct inet_bind_bucket *bucket;

	inet_bind_bucket_for_each(bucket, &sdp_port_hash_chain(ssk)->chain)
		if (bucket->port == sdp_address_port(&ssk->local) &&
		    net_eq(ib_net(bucket), sdp_net(ssk)) &&
		    cm_any_bound_socket(bucket, sdp_port_sock_matches, search))
			return true;
	return false;
}

static bool sdp_port_search(const struct sdp_port_search *search)
{
	struct inet_bind_hashbucket *chain = sdp_port_hash_chain(search->ssk);
	bool found;

	spin_lock_bh(&chain->lock);
	found = sdp_port_search_locked(search);
	spin_unlock_bh(&chain->lock);
	return found;
}

bool sdp_port_is_used_by_tcp(struct sdp_sock *ssk)
{
	return sdp_port_search(&(struct sdp_port_search) { ssk, sdp_port_match_any });
}

/* Could a TCP socket listen on the port, if our reservation were not there? */
bool sdp_port_allows_tcp_listener(struct sdp_sock *ssk)
{
	return !sdp_port_search(&(struct sdp_port_search) { ssk, sdp_port_match_listen_conflict });
}

static int sdp_port_find_caller_sock(const void *context, struct file *file, unsigned int fd)
{
	struct sdp_port_search *search = (struct sdp_port_search *)context;
	struct socket *sock = sock_from_file(file);
	struct sock *sk = sock ? sock->sk : NULL;

	if (!sk || (sk->sk_family != AF_INET && sk->sk_family != AF_INET6) ||
	    sk->sk_type != SOCK_STREAM || sk->sk_protocol != IPPROTO_TCP ||
	    !net_eq(sock_net(sk), sdp_net(search->ssk)) ||
	    sk->sk_num != sdp_address_port(&search->ssk->local) ||
	    !sdp_port_sock_matches(sk, search))
		return 0;
	sock_hold(sk);
	search->caller_sk = sk;
	return 1;
}

/*
 * Does another user have the port? A server may bind as root and listen as another user, so a TCP
 * socket that the calling process has open counts as ours, whatever its uid.
 */
static bool sdp_port_is_taken(struct sdp_port_search *search)
{
	if (!sdp_port_search(search))
		return false;
	return !iterate_fd(current->files, 0, sdp_port_find_caller_sock, search) ||
	       sdp_port_search(search);
}

/*
 * Bind the reservation with SK_FORCE_REUSE, since TCP would refuse it beside our own sockets too.
 * sdp_port_enforce_reservation() does the check instead.
 */
static int sdp_port_bind_reservation(const struct sdp_port_search *search)
{
	struct sdp_sock *ssk = search->ssk;
	/* The caller's other TCP sockets with SO_REUSEPORT must find their own uid on it. */
	kuid_t uid = (search->caller_sk ?: sdp_to_sk(ssk))->sk_uid;
	union sdp_address address = ssk->local;
	struct socket *sock;
	int ret = sock_create_kern(sdp_net(ssk), address.any.sa_family, SOCK_STREAM, IPPROTO_TCP,
				   &sock);

	if (ret)
		return ret;
	ssk->cm->reservation = sock;
	SOCK_INODE(sock)->i_uid = uid;
	sock->sk->sk_uid = uid;
	sock->sk->sk_bound_dev_if = sdp_to_sk(ssk)->sk_bound_dev_if;
	sock->sk->sk_reuse = SK_FORCE_REUSE;
	ret = sdp_tcp_bind_socket(ssk, sock, &address);
	/*
	 * A cgroup's BPF program can change the port, and another chain's lock would then guard it.
	 */
	if (!ret && sock->sk->sk_num != sdp_address_port(&address))
		ret = -EADDRNOTAVAIL;
	return ret;
}

/* Make TCP refuse other sockets from now on. Search again first, as one may have come meanwhile. */
static int sdp_port_enforce_reservation(const struct sdp_port_search *search, bool listening)
{
	struct sdp_sock *ssk = search->ssk;
	struct inet_bind_hashbucket *chain = sdp_port_hash_chain(ssk);
	struct sock *sk = ssk->cm->reservation->sk;
	struct inet_bind_bucket *bucket = inet_csk(sk)->icsk_bind_hash;
	bool taken;

	spin_lock_bh(&chain->lock);
	taken = sdp_port_search_locked(search);
	if (!taken) {
		sk->sk_reuse = !listening && sdp_to_sk(ssk)->sk_reuse ? SK_CAN_REUSE : SK_NO_REUSE;
		sk->sk_reuseport = 1;
		/* With either of these set, TCP would skip its check of the bucket's sockets. */
		bucket->fastreuse = 0;
		bucket->fastreuseport = 0;
	}
	spin_unlock_bh(&chain->lock);
	return taken ? -EADDRINUSE : 0;
}

static int sdp_port_try_reserve(struct sdp_port_search *search, bool listening)
{
	struct sdp_port_search own = *search;
	struct sdp_sock *ssk = search->ssk;
	int ret;

	if (ssk->cm->reservation)
		return sdp_port_enforce_reservation(search, listening);
	/*
	 * If we have a bound TCP socket, that holds the port. A reservation would fail its
	 * listen().
	 */
	own.matches = sdp_port_match_own_bound;
	if (!listening && sdp_port_search(&own))
		return 0;
	ret = sdp_port_bind_reservation(search) ?: sdp_port_enforce_reservation(search, listening);
	if (ret)
		sdp_port_unreserve(ssk->cm);
	return ret;
}

/* Reserve the port in TCP. Called by bind() and listen(), once the socket's id has the SDP port. */
int sdp_port_reserve(struct sdp_sock *ssk, bool listening)
{
	struct sdp_port_search search = { ssk, sdp_port_match_other_owner };
	int ret = sdp_port_is_taken(&search) ? -EADDRINUSE :
					       sdp_port_try_reserve(&search, listening);

	if (search.caller_sk)
		sock_put(search.caller_sk);
	if (!ret)
		return 0;
	return sdp_fail(ssk, ret == -EADDRINUSE ? CM_REASON_SDP_PORT_OWNED :
						  CM_REASON_SDP_PORT_NOT_RESERVED, ret);
}

void sdp_port_unreserve(struct sdp_cm *cm)
{
	if (cm->reservation)
		sock_release(cm->reservation);
	cm->reservation = NULL;
}
