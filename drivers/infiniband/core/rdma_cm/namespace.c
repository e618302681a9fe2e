// SPDX-License-Identifier: GPL-2.0
/* Our state for each network namespace, and the index of its ids. */
#include <net/netns/generic.h>

#include "namespace.h"

static unsigned int namespace_id;
/* Every namespace, by index. Read under RCU. */
static DEFINE_XARRAY_ALLOC1(namespaces);

struct rcm_namespace *rcm_namespace(const struct net *net)
{
	return net_generic(net, namespace_id);
}

/* Called under RCU. Returns NULL if the namespace has gone. Tag 0 belongs to init_net. */
struct rcm_namespace *rcm_namespace_of_tag(u64 tag)
{
	return tag ? xa_load(&namespaces, upper_32_bits(tag)) : rcm_namespace(&init_net);
}

/*
 * The number by which ib_cm or iw_cm reports on this id. A wildcard listener's per-device ids
 * all use the listener's.
 */
u64 rcm_tag(struct rcm_id *id)
{
	return (u64)rcm_namespace(rcm_net(id))->index << 32 | (id->parent ?: id)->serial;
}

int rcm_namespace_enter(struct rcm_id *id)
{
	struct rcm_namespace *ns = rcm_namespace(rcm_net(id));

	return xa_alloc_cyclic_irq(&ns->ids, &id->serial, id, xa_limit_31b, &ns->next_serial,
				   GFP_KERNEL) < 0 ? -ENOMEM : 0;
}

void rcm_namespace_leave(struct rcm_id *id)
{
	xa_erase_irq(&rcm_namespace(rcm_net(id))->ids, id->serial);
}

/* Returns the first id from *@serial to @last, with a reference, or NULL. It may be half made. */
struct rcm_id *rcm_namespace_get_id(struct rcm_namespace *ns, unsigned long *serial,
				    unsigned long last)
{
	struct rcm_id *id;

	xa_lock_irq(&ns->ids);
	id = xa_find(&ns->ids, serial, last, XA_PRESENT);
	if (id)
		kref_get(&id->ref);
	xa_unlock_irq(&ns->ids);
	return id;
}

static int __net_init rcm_net_init(struct net *net)
{
	struct rcm_namespace *ns = rcm_namespace(net);
	static u32 next_index;

	ns->net = net;
	xa_init_flags(&ns->ids, XA_FLAGS_ALLOC1 | XA_FLAGS_LOCK_IRQ);
	rcm_journal_init(&ns->journal);
	rcm_journal_init(&ns->ends);
	rcm_monitor_init(ns);
	return xa_alloc_cyclic(&namespaces, &ns->index, ns, xa_limit_31b, &next_index,
			       GFP_KERNEL) < 0 ? -ENOMEM : 0;
}

/* An RCU grace period passes between this and rcm_net_exit(). */
static void __net_exit rcm_net_pre_exit(struct net *net)
{
	xa_erase(&namespaces, rcm_namespace(net)->index);
}

/* Each id holds its namespace, so none is left. */
static void __net_exit rcm_net_exit(struct net *net)
{
	struct rcm_namespace *ns = rcm_namespace(net);

	rcm_monitor_stop(ns);
	rcm_journal_free(&ns->journal);
	rcm_journal_free(&ns->ends);
	xa_destroy(&ns->ids);
	kvfree(rcu_dereference_protected(ns->policy, true));
}

static struct pernet_operations namespace_ops = {
	.init = rcm_net_init,
	.pre_exit = rcm_net_pre_exit,
	.exit = rcm_net_exit,
	.id = &namespace_id,
	.size = sizeof(struct rcm_namespace),
};

int __init rcm_namespaces_init(void)
{
	rcm_id_counts_init();
	return register_pernet_subsys(&namespace_ops);
}

void rcm_namespaces_exit(void)
{
	unregister_pernet_subsys(&namespace_ops);
	xa_destroy(&namespaces);
}
