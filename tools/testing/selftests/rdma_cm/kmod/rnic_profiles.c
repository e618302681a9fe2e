// SPDX-License-Identifier: GPL-2.0
/*
 * The parameters of rnic_habits. A profile sets them all, and those that follow it
 * on the command line change it: profile=irdma own_tcp=N.
 */
#include <linux/module.h>

#include "rnic_habits.h"

struct rnic_habits rnic_habits;
EXPORT_SYMBOL_GPL(rnic_habits);

module_param_named(own_tcp, rnic_habits.own_tcp, bool, 0444);
module_param_named(port_mapped, rnic_habits.port_mapped, bool, 0444);
module_param_named(no_ifname, rnic_habits.no_ifname, bool, 0444);
module_param_named(ipv4_only, rnic_habits.ipv4_only, bool, 0444);
module_param_named(no_scope, rnic_habits.no_scope, bool, 0444);
module_param_named(no_reply_addresses, rnic_habits.no_reply_addresses, bool, 0444);
module_param_named(no_request_ord, rnic_habits.no_request_ord, bool, 0444);
module_param_named(fixed_depths, rnic_habits.fixed_depths, bool, 0444);
module_param_named(empty_data_pointer, rnic_habits.empty_data_pointer, bool, 0444);
module_param_named(rewrites_depths, rnic_habits.rewrites_depths, bool, 0444);
module_param_named(closed_port_status, rnic_habits.closed_port_status, int, 0444);
module_param_named(reject_status, rnic_habits.reject_status, int, 0444);
module_param_named(timeout_status, rnic_habits.timeout_status, int, 0444);
module_param_named(abort_status, rnic_habits.abort_status, int, 0444);
module_param_named(reset_in_disconnect, rnic_habits.reset_in_disconnect, bool, 0444);
module_param_named(disconnect_twice, rnic_habits.disconnect_twice, bool, 0444);
module_param_named(disconnect_after_close, rnic_habits.disconnect_after_close, bool, 0444);
module_param_named(accept_fails_late, rnic_habits.accept_fails_late, bool, 0444);
module_param_named(late_close, rnic_habits.late_close, bool, 0444);
module_param_named(late_events, rnic_habits.late_events, bool, 0444);
module_param_named(bh_disabled, rnic_habits.bh_disabled, bool, 0444);
module_param_named(ignores_refusal, rnic_habits.ignores_refusal, bool, 0444);
module_param_named(keeps_id, rnic_habits.keeps_id, bool, 0444);

static const struct {
	const char *name;
	struct rnic_habits habits;
} profiles[] = {
	{ "cxgb4", {
		.own_tcp = true,
		.port_mapped = true,
		.no_scope = true,
		.empty_data_pointer = true,
		.rewrites_depths = true,
		.closed_port_status = -ECONNRESET,
		.reject_status = -ECONNREFUSED,
		.abort_status = -ECONNRESET,
		.late_close = true,
	} },
	{ "irdma", {
		.own_tcp = true,
		.port_mapped = true,
		.no_scope = true,
		.no_request_ord = true,
		.empty_data_pointer = true,
		.closed_port_status = -ECONNRESET,
		.reject_status = -ECONNREFUSED,
		.timeout_status = -ECONNRESET,
		.reset_in_disconnect = true,
		.disconnect_twice = true,
		.late_close = true,
		.ignores_refusal = true,
		.keeps_id = true,
	} },
	{ "erdma", {
		.port_mapped = true,
		.no_ifname = true,
		.ipv4_only = true,
		.fixed_depths = true,
		.closed_port_status = -ECONNRESET,
		.reject_status = -ECONNRESET,
		.reset_in_disconnect = true,
	} },
	{ "qedr", {
		.own_tcp = true,
		.port_mapped = true,
		.no_scope = true,
		.no_reply_addresses = true,
		.empty_data_pointer = true,
		.closed_port_status = -ECONNRESET,
		.reject_status = -ECONNREFUSED,
		.timeout_status = -EBUSY,
		.abort_status = -ECONNRESET,
		.disconnect_after_close = true,
		.accept_fails_late = true,
		.late_events = true,
		.bh_disabled = true,
		.ignores_refusal = true,
	} },
};

static int shim_set_profile(const char *name, const struct kernel_param *param)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(profiles); i++) {
		if (!strcmp(name, profiles[i].name)) {
			rnic_habits = profiles[i].habits;
			return 0;
		}
	}
	return -EINVAL;
}

module_param_call(profile, shim_set_profile, NULL, NULL, 0);
MODULE_PARM_DESC(profile, "cxgb4, irdma, erdma or qedr");
