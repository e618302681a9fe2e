// SPDX-License-Identifier: GPL-2.0
/*
 * The quirks of each family of adapters, as read from its driver in Linux 6.12. Where a
 * driver passes on a value from the device that none of the distribution's modules looks
 * at, the profile assumes the worst.
 */

#include "quirks.h"

#define MLX4_ID_MAP_MS	30000

const struct hcasim_profile hcasim_profiles[] = {
	{ "none" },
	/* This is firmware without set_deth_sqpn, which uses one QP 1 for all partitions. */
	{ "mlx5", { .no_smac = 1, .junk = 1, .one_pkey = 1 } },
	{ "mlx5_vf", { .no_smac = 1, .junk = 1, .grh_required = 1 } },
	/* This is with SR-IOV on, which also rewrites the physical function's own MADs. */
	{ "mlx4", { .no_network_type = 1, .always_vlan = 1, .junk = 1,
		    .id_map_ms = MLX4_ID_MAP_MS } },
	{ "qedr", { .byte_len = HCASIM_LEN_NO_GRH, .no_network_type = 1, .no_src_qp = 1,
		    .junk = 1, .no_comm_est = 1 } },
	/* Its driver polls the firmware; how long that takes is a guess. */
	{ "bnxt_re", { .byte_len = HCASIM_LEN_ARBITRARY, .junk = 1, .ah_spin_us = 100,
		       .no_comm_est = 1, .strict_mtu = 1 } },
	{ "irdma", { .byte_len = HCASIM_LEN_ARBITRARY, .junk = 1, .ah_spin_us = 1000,
		     .no_comm_est = 1 } },
	{ "hns", { .byte_len = HCASIM_LEN_ARBITRARY, .no_network_type = 1, .no_smac = 1,
		   .junk = 1, .no_port_events = 1, .strict_mtu = 1 } },
	{}
};
