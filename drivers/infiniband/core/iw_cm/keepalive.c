// SPDX-License-Identifier: GPL-2.0
/*
 * Keepalive on iWARP, which is TCP's own. No driver has a call for it. But those that connect
 * through a TCP socket of the host keep that socket for as long as the connection lasts, and
 * close the connection when the socket fails. So we look it up by its addresses.
 */
#include <cm_common/iw_cm_exports.h>
#include <cm_common/quirks.h>
#include <compat/tcp_lookup.h>
#include <net/tcp.h>

#include "core.h"

/*
 * Linux answers at most two probes in a second, so with a shorter period a few lost packets
 * would end a connection.
 */
#define MIN_PERIOD_MS		3000U
#define TRIES_PER_PERIOD	24
#define DEAD_PERCENT		185
#define STALLED_RETRANSMITS	2

/* Returns the socket with a reference, or NULL. */
static struct sock *iwcm_keepalive_find_socket(struct iwcm_id *id, struct net *net, int ifindex)
{
	struct sock *sk;

	if (!cm_has_quirk(id->pub.device, CM_QUIRK_LISTENS_BY_SOCKET))
		return NULL;
	rcu_read_lock();
	sk = cm_tcp_lookup(net, (struct sockaddr *)&id->pub.m_local_addr,
			   (struct sockaddr *)&id->pub.m_remote_addr, ifindex);
	rcu_read_unlock();
	/* The driver's socket points to its endpoint. Any other has merely reused the ports. */
	if (sk && (!sk_fullsock(sk) || !READ_ONCE(sk->sk_user_data))) {
		sock_gen_put(sk);
		return NULL;
	}
	return sk;
}

static void iwcm_keepalive_configure(struct sock *sk, u32 period_ms)
{
	u32 period = period_ms ? max(period_ms, MIN_PERIOD_MS) : 0;

	lock_sock(sk);
	sock_reset_flag(sk, SOCK_KEEPOPEN);
	/* Otherwise the time for which it has been idle would count as the peer's silence. */
	tcp_sk(sk)->rcv_tstamp = tcp_jiffies32;
	/* TCP's own calls for these take whole seconds. */
	WRITE_ONCE(tcp_sk(sk)->keepalive_time, msecs_to_jiffies(period / 3));
	WRITE_ONCE(tcp_sk(sk)->keepalive_intvl, msecs_to_jiffies(period / TRIES_PER_PERIOD));
	release_sock(sk);
	/* This also limits the wait for an ACK of data, during which TCP sends no probe. */
	tcp_sock_set_user_timeout(sk, period / 100 * DEAD_PERCENT);
	if (period)
		sock_set_keepalive(sk);
}

/**
 * iw_cm_set_keepalive - have TCP watch the peer of an established connection
 * @cm_id: an id whose consumer has had the result of its connect or accept
 * @net: its network namespace
 * @ifindex: its interface
 * @period_ms: a dead peer is noticed within twice this time of its death, or of the first data
 *	sent after that; 0 to stop
 *
 * The CLOSE event of a watched connection has the socket's error as its status.
 *
 * Context: may sleep. Calls for one id must not overlap.
 * Return: 0, or -EOPNOTSUPP if the adapter has a TCP of its own.
 */
int iw_cm_set_keepalive(struct iw_cm_id *cm_id, struct net *net, int ifindex, u32 period_ms)
{
	struct iwcm_id *id = to_iwcm_id(cm_id);
	struct sock *sk = id->keepalive_sk;

	if (!sk && (!period_ms || !iw_cm_is_established(cm_id)))
		return 0;
	sk = sk ?: iwcm_keepalive_find_socket(id, net, ifindex);
	if (!sk)
		return iw_cm_is_established(cm_id) ? -EOPNOTSUPP : 0;
	WRITE_ONCE(id->keepalive_sk, sk);
	iwcm_keepalive_configure(sk, period_ms);
	return 0;
}
EXPORT_SYMBOL_GPL(iw_cm_set_keepalive);

/* Is the driver's socket, if it has one, retransmitting data in vain? For any established id. */
bool iw_cm_is_stalled(struct iw_cm_id *cm_id, struct net *net, int ifindex)
{
	struct sock *sk = iwcm_keepalive_find_socket(to_iwcm_id(cm_id), net, ifindex);
	bool stalled;

	if (!sk)
		return false;
	stalled = READ_ONCE(inet_csk(sk)->icsk_retransmits) >= STALLED_RETRANSMITS;
	sock_put(sk);
	return stalled;
}
EXPORT_SYMBOL_GPL(iw_cm_is_stalled);

/* siw reports every close as an orderly one. Returns 0, or the errno of the socket. */
int iwcm_keepalive_error(struct iwcm_id *id)
{
	struct sock *sk = READ_ONCE(id->keepalive_sk);
	int error = sk ? READ_ONCE(sk->sk_err) : 0;

	/* Instead of ETIMEDOUT, TCP reports the last ICMP error, such as that of a failed ARP. */
	if (error == EHOSTUNREACH || error == ENETUNREACH || error == EHOSTDOWN)
		return -ETIMEDOUT;
	return error == ETIMEDOUT || error == ECONNRESET ? -error : 0;
}

void iwcm_keepalive_free(struct iwcm_id *id)
{
	if (id->keepalive_sk)
		sock_put(id->keepalive_sk);
}
