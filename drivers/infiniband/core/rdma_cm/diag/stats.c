// SPDX-License-Identifier: GPL-2.0
/* How long connections take, from the connect or the request until they are established. */
#include "diag.h"

const u32 rcm_setup_bounds_us[RCM_SETUP_BOUNDS] = {
	100, 250, 500, 1000, 2500, 5000, 10000, 25000, 50000, 100000, 250000, 500000,
	1000000, 2500000, 5000000, 10000000,
};

void rcm_count_setup(struct rcm_id *id)
{
	enum rdma_cm_transport transport = rcm_transport_of(id->pub.device, id->pub.port_num);
	struct rcm_histogram *setups = &rcm_namespace(rcm_net(id))->setups[transport][id->passive];
	s64 us = ktime_us_delta(ktime_get(), id->since);
	unsigned int i = 0;

	while (i < RCM_SETUP_BOUNDS && us > rcm_setup_bounds_us[i])
		i++;
	atomic64_inc(&setups->counts[i]);
	atomic64_add(us, &setups->sum_us);
}
