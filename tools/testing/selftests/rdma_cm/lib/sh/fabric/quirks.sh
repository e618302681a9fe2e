# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Making hcasim behave like a real adapter.

# set_quirk HCA FILE VALUE
# The quirk lasts until the HCA gets a profile or is removed.
set_quirk()
{
	echo "$3" >"$HCASIM/hcas/$1/quirks/$2"
}

# use_profile PROFILE HCA...
# none, mlx5, mlx5_vf, mlx4, qedr, bnxt_re, irdma or hns.
use_profile()
{
	local hca

	for hca in "${@:2}"; do
		set_quirk "$hca" profile "$1"
		defer set_quirk "$hca" profile none
	done
}

# quirk_cases NAME...
# Run the cases of adapters/adapter_quirks.c whose names contain a NAME. The topology must
# have its peer in a namespace.
quirk_cases()
{
	adapter_quirks -d "$RDMA_DEV" -a "$ADDR4" -b "$PEER4" -6 "$PEER6" -n "$PEER_NAMESPACE" "$@"
}
