/* SPDX-License-Identifier: GPL-2.0 */
/* The differences between the kernel versions that we support. */
#ifndef CM_COMPAT_KERNEL_H
#define CM_COMPAT_KERNEL_H

#include <linux/hrtimer.h>
#include <linux/slab.h>
#include <linux/sysctl.h>
#include <net/sock.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>

/* Each test is for a feature and not for a version, so it also works with backports. */

/* The array's size, not an empty last entry, ends a sysctl table. */
#ifdef register_net_sysctl
#define CM_SYSCTL_ENTRIES(count) (count)
#else
#define CM_SYSCTL_ENTRIES(count) ((count) + 1)
#endif

/* The type of the number of records that a path query's callback gets. */
#ifdef CM_HAVE_UNSIGNED_PATH_COUNT
#define cm_path_count_t unsigned int
#else
#define cm_path_count_t int
#endif

/* The access flags that let a peer flush to persistent memory on @device. */
static inline int cm_flush_access(const struct ib_device *device)
{
#ifdef CM_HAVE_FLUSH_ACCESS
	if (device->attrs.device_cap_flags &
	    (IB_DEVICE_FLUSH_GLOBAL | IB_DEVICE_FLUSH_PERSISTENT))
		return IB_ACCESS_FLUSH_GLOBAL | IB_ACCESS_FLUSH_PERSISTENT;
#endif
	return 0;
}

/* Is @ndev the iWARP port's interface, a VLAN on that, or the parent of that VLAN? */
static inline bool cm_iwarp_port_serves(struct ib_device *device, u32 port_num,
					struct net_device *ndev)
{
#ifdef CM_HAVE_GET_NETDEV
	struct net_device *own = ib_device_get_netdev(device, port_num);
	bool serves = own && (own == ndev || rdma_vlan_dev_real_dev(ndev) == own ||
			      rdma_vlan_dev_real_dev(own) == ndev);

	dev_put(own);
	return serves;
#else
	/* The port's only GID begins with its MAC address, which VLANs share. */
	union ib_gid gid;

	return !rdma_query_gid(device, port_num, 0, &gid) &&
	       !memcmp(gid.raw, ndev->dev_addr, ETH_ALEN);
#endif
}

/*
 * Charge a slab object to the caller's memory cgroup, even past its limit, as accept() does
 * with a socket. Older kernels cannot.
 */
static inline void cm_charge_to_caller(void *object)
{
#ifdef CM_HAVE_LATE_CHARGE
	kmem_cache_charge(object, GFP_KERNEL | __GFP_NOFAIL);
#endif
}

/* Per-CPU workqueues were the default. Newer kernels warn unless that is stated. */
#ifdef CM_HAVE_WQ_PERCPU
#define CM_WQ_PERCPU WQ_PERCPU
#else
#define CM_WQ_PERCPU 0
#endif

/* Initialise a timer for relative times on the monotonic clock. */
static inline void cm_hrtimer_setup(struct hrtimer *timer,
				    enum hrtimer_restart (*expired)(struct hrtimer *timer))
{
#ifdef CM_HAVE_HRTIMER_SETUP
	hrtimer_setup(timer, expired, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
#else
	hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	timer->function = expired;
#endif
}

/* The type of the address that a socket's bind and connect take. */
#ifdef CM_HAVE_UNSIZED_SOCKADDR
#define cm_sockaddr sockaddr_unsized
#else
#define cm_sockaddr sockaddr
#endif

/* In a struct proto_ops: make sendfile() and splice() go through its sendmsg. */
#ifdef CM_HAVE_SENDPAGE
#define CM_SEND_PAGES_BY_SENDMSG .sendpage = sock_no_sendpage
#else
#define CM_SEND_PAGES_BY_SENDMSG
#endif

/* The same, and call @eof when the source of a splice() ends early, if the kernel can. */
#ifdef CM_HAVE_SPLICE_EOF
#define CM_SPLICE_WITH_EOF(eof) .splice_eof = (eof), CM_SEND_PAGES_BY_SENDMSG
#else
#define CM_SPLICE_WITH_EOF(...) CM_SEND_PAGES_BY_SENDMSG
#endif

/* On kernels without this flag, SOL_SOCKET options bypass the socket's ops. */
static inline void cm_route_all_options_to_ops(struct socket *sock, bool on)
{
#ifdef CM_HAVE_CUSTOM_SOCKOPT
	assign_bit(SOCK_CUSTOM_SOCKOPT, &sock->flags, on);
#endif
}

/* lock_sock(), unless that would have to wait. */
static inline bool cm_trylock_sock(struct sock *sk)
{
	bool was_free;

	spin_lock_bh(&sk->sk_lock.slock);
	was_free = !sock_owned_by_user_nocheck(sk);
	sk->sk_lock.owned = 1;
	spin_unlock_bh(&sk->sk_lock.slock);
	if (was_free)
		mutex_acquire(&sk->sk_lock.dep_map, 0, 1, _THIS_IP_);
	return was_free;
}

/* Make a kernel socket hold a reference to its namespace, as a userspace socket does. */
static inline void cm_sock_hold_net(struct sock *sk)
{
#ifdef CM_HAVE_NET_REFCNT_UPGRADE
	sk_net_refcnt_upgrade(sk);
#else
#ifdef CM_HAVE_KERNEL_SOCKET_TRACKER
	__netns_tracker_free(sock_net(sk), &sk->ns_tracker, false);
#endif
	sk->sk_net_refcnt = 1;
	get_net_track(sock_net(sk), &sk->ns_tracker, GFP_KERNEL);
	sock_inuse_add(sock_net(sk), 1);
#endif
}

#endif /* CM_COMPAT_KERNEL_H */
