// SPDX-License-Identifier: GPL-2.0
/*
 * Showing a segment to netfilter's hooks. We call them ourselves and not through nf_hook(), which
 * would pass the segment to userspace for a queue rule, and could not stop it from changing the
 * conntrack entry of a real connection.
 */
#include <linux/netfilter.h>

#include "firewall.h"

#if IS_ENABLED(CONFIG_NF_CONNTRACK)
#include <net/netfilter/nf_conntrack.h>

/*
 * A new entry is confirmed only by the last hook. So if the first that we see is confirmed, it is
 * another connection's, and a rule for established connections must not let us through.
 */
static void rcm_netfilter_note_entry(struct rcm_handshake *handshake, struct sk_buff *skb)
{
	enum ip_conntrack_info info;
	struct nf_conn *entry = nf_ct_get(skb, &info);

	if (handshake->conntrack || !entry || nf_ct_is_template(entry))
		return;
	handshake->collides = nf_ct_is_confirmed(entry);
	if (handshake->collides)
		return;
	nf_conntrack_get(&entry->ct_general);
	handshake->conntrack = entry;
}

/* Expire the entry, which would otherwise admit real packets as those of an open connection. */
void rcm_netfilter_forget(struct rcm_handshake *handshake)
{
	if (!handshake->conntrack)
		return;
	WRITE_ONCE(handshake->conntrack->timeout, nfct_time_stamp);
	nf_conntrack_put(&handshake->conntrack->ct_general);
	handshake->conntrack = NULL;
}
#else
static void rcm_netfilter_note_entry(struct rcm_handshake *handshake, struct sk_buff *skb)
{
}

void rcm_netfilter_forget(struct rcm_handshake *handshake)
{
}
#endif

#ifdef CONFIG_NETFILTER
/* For a hook that takes the segment and passes it on by itself. */
static int rcm_netfilter_discard(struct net *net, struct sock *sk, struct sk_buff *skb)
{
	consume_skb(skb);
	return 0;
}

static bool rcm_netfilter_run(struct rcm_handshake *handshake, const struct nf_hook_entries *hooks,
			      u8 family, unsigned int hook, bool is_input, struct sk_buff *skb)
{
	unsigned int verdict = NF_ACCEPT, i;
	struct nf_hook_state state;

	nf_hook_state_init(&state, hook, family, is_input ? skb->dev : NULL,
			   is_input ? NULL : skb->dev, is_input ? NULL : skb->sk,
			   handshake->flow->net, rcm_netfilter_discard);
	for (i = 0; hooks && i < hooks->num_hook_entries; i++) {
		verdict = nf_hook_entry_hookfn(&hooks->hooks[i], skb, &state) & NF_VERDICT_MASK;
		if (verdict == NF_STOLEN)
			return false;
		rcm_netfilter_note_entry(handshake, skb);
		if (verdict != NF_ACCEPT || handshake->collides) {
			kfree_skb(skb);
			return false;
		}
	}
	return true;
}
#endif

bool rcm_netfilter_inet(struct rcm_handshake *handshake, unsigned int hook, struct sk_buff *skb)
{
#ifdef CONFIG_NETFILTER
	bool is_input = hook == NF_INET_PRE_ROUTING || hook == NF_INET_LOCAL_IN;
	struct netns_nf *nf = &handshake->flow->net->nf;

	if (rcm_handshake_is_ipv6(handshake))
		return rcm_netfilter_run(handshake, rcu_dereference(nf->hooks_ipv6[hook]),
					 NFPROTO_IPV6, hook, is_input, skb);
	return rcm_netfilter_run(handshake, rcu_dereference(nf->hooks_ipv4[hook]), NFPROTO_IPV4,
				 hook, is_input, skb);
#else
	return true;
#endif
}

bool rcm_netfilter_ingress(struct rcm_handshake *handshake, struct sk_buff *skb)
{
#ifdef CONFIG_NETFILTER_INGRESS
	return rcm_netfilter_run(handshake, rcu_dereference(skb->dev->nf_hooks_ingress),
				 NFPROTO_NETDEV, NF_NETDEV_INGRESS, true, skb);
#else
	return true;
#endif
}

bool rcm_netfilter_egress(struct rcm_handshake *handshake, struct sk_buff *skb)
{
#ifdef CONFIG_NETFILTER_EGRESS
	return rcm_netfilter_run(handshake, rcu_dereference(skb->dev->nf_hooks_egress),
				 NFPROTO_NETDEV, NF_NETDEV_EGRESS, false, skb);
#else
	return true;
#endif
}
