// SPDX-License-Identifier: GPL-2.0
/*
 * SDP's state in each network namespace: the table of sockets, /proc/net/sdpstat and the sysctls.
 */
#include <compat/socket.h>
#include <linux/proc_fs.h>
#include <net/netns/generic.h>

#include "namespace.h"

#define DEFAULT_ZCOPY_THRESHOLD	SZ_1M
#define DEFAULT_DORMANT_MS	10000
#define COUNTERS_FILE		"sdpstat"

static unsigned int sdp_pernet_id __read_mostly;

struct sdp_namespace *sdp_namespace(const struct net *net)
{
	return net_generic(net, sdp_pernet_id);
}

/* Returns the first socket at or after *@index, with a reference, or NULL. */
struct sdp_sock *sdp_namespace_next(struct net *net, unsigned long *index)
{
	struct xarray *sockets = &sdp_namespace(net)->sockets;
	struct sdp_sock *ssk;

	xa_lock(sockets);
	ssk = xa_find(sockets, index, ULONG_MAX, XA_PRESENT);
	if (ssk)
		sock_hold(sdp_to_sk(ssk));
	xa_unlock(sockets);
	return ssk;
}

void sdp_count(struct sdp_sock *ssk, enum sdp_counter counter, u32 amount)
{
	this_cpu_add(sdp_namespace(sdp_net(ssk))->counters->values[counter], amount);
}

static int sdp_counters_show(struct seq_file *file, void *unused)
{
	static const char * const names[SDP_COUNTERS] = {
		[SDP_ACTIVE_OPENS] = "ActiveOpens",
		[SDP_PASSIVE_OPENS] = "PassiveOpens",
		[SDP_ATTEMPT_FAILS] = "AttemptFails",
		[SDP_LISTEN_DROPS] = "ListenDrops",
		[SDP_RESETS] = "Resets",
		[SDP_PROTOCOL_ERRORS] = "ProtocolErrors",
		[SDP_SENT_COPIED] = "BytesSentCopied",
		[SDP_SENT_BY_READ] = "BytesSentByRead",
		[SDP_RECEIVED_COPIED] = "BytesReceivedCopied",
		[SDP_RECEIVED_BY_READ] = "BytesReceivedByRead",
		[SDP_FALLBACKS] = "Fallbacks",
	};
	struct sdp_namespace *ns = sdp_namespace(seq_file_single_net(file));
	int counter, cpu;

	for (counter = 0; counter < SDP_COUNTERS; counter++) {
		u64 total = 0;

		for_each_possible_cpu(cpu)
			total += READ_ONCE(per_cpu_ptr(ns->counters, cpu)->values[counter]);
		seq_printf(file, "%-24s%llu\n", names[counter], total);
	}
	return 0;
}

/* Writing needs the same privilege as loading the module, which a container's root lacks. */
static int sdp_sysctl_enabled(cm_ctl_table_t *table, int write, void *buffer, size_t *len,
			      loff_t *pos)
{
	if (write && !capable(CAP_SYS_MODULE))
		return -EPERM;
	return proc_dointvec_minmax(table, write, buffer, len, pos);
}

static int __net_init sdp_namespace_init(struct net *net)
{
	struct sdp_namespace *ns = sdp_namespace(net);

	xa_init_flags(&ns->sockets, XA_FLAGS_ALLOC);
	sdp_hybrid_namespace_init(&ns->hybrid);
	ns->zcopy_threshold = DEFAULT_ZCOPY_THRESHOLD;
	ns->sysctls[0] = (struct ctl_table) {
		.procname = "zcopy_threshold",
		.data = &ns->zcopy_threshold,
		.maxlen = sizeof(ns->zcopy_threshold),
		.mode = 0644,
		.proc_handler = proc_dointvec_minmax,
		.extra1 = SYSCTL_ZERO,
	};
	ns->enabled = net_eq(net, &init_net);
	ns->sysctls[1] = (struct ctl_table) {
		.procname = "enabled",
		.data = &ns->enabled,
		.maxlen = sizeof(ns->enabled),
		.mode = 0644,
		.proc_handler = sdp_sysctl_enabled,
		.extra1 = SYSCTL_ZERO,
		.extra2 = SYSCTL_ONE,
	};
	ns->sysctls[2] = (struct ctl_table) {
		.procname = "follow_suspcomm",
		.data = &ns->follow_suspcomm,
		.maxlen = sizeof(ns->follow_suspcomm),
		.mode = 0644,
		.proc_handler = proc_dointvec_minmax,
		.extra1 = SYSCTL_ZERO,
		.extra2 = SYSCTL_ONE,
	};
	ns->dormant_ms = DEFAULT_DORMANT_MS;
	ns->sysctls[3] = (struct ctl_table) {
		.procname = "dormant_ms",
		.data = &ns->dormant_ms,
		.maxlen = sizeof(ns->dormant_ms),
		.mode = 0644,
		.proc_handler = proc_dointvec_minmax,
		.extra1 = SYSCTL_ZERO,
	};
	ns->counters = alloc_percpu(struct sdp_counters);
	if (!ns->counters)
		return -ENOMEM;
	ns->sysctl_header = register_net_sysctl(net, "net/sdp", ns->sysctls);
	if (!ns->sysctl_header)
		goto undo_counters;
	if (proc_create_net_single(COUNTERS_FILE, 0444, net->proc_net, sdp_counters_show, NULL))
		return 0;

	unregister_net_sysctl_table(ns->sysctl_header);
undo_counters:
	free_percpu(ns->counters);
	return -ENOMEM;
}

static void __net_exit sdp_namespace_exit(struct net *net)
{
	struct sdp_namespace *ns = sdp_namespace(net);

	remove_proc_entry(COUNTERS_FILE, net->proc_net);
	unregister_net_sysctl_table(ns->sysctl_header);
	free_percpu(ns->counters);
	xa_destroy(&ns->sockets);
}

static struct pernet_operations sdp_pernet_ops = {
	.init = sdp_namespace_init,
	.exit = sdp_namespace_exit,
	.id = &sdp_pernet_id,
	.size = sizeof(struct sdp_namespace),
};

int __init sdp_namespaces_init(void)
{
	return register_pernet_subsys(&sdp_pernet_ops);
}

void sdp_namespaces_exit(void)
{
	unregister_pernet_subsys(&sdp_pernet_ops);
}
