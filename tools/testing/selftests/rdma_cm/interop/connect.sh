#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Our modules against the distribution's, in both roles.
#
# needs: siw.ko rdma_rxe.ko
# guest: --pair --modules ours,stock
# long guest: --pair --modules mixed,stock

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/cm_endpoint.sh"

readonly ROLES=(server client)
port=7000

# exchanges DRIVER SCENARIO...
exchanges()
{
	local scenario server family

	topo_cable "$1"
	for scenario in "${@:2}"; do
		for server in 0 1; do
			for family in 4 6; do
				run_case "$1, IPv$family, as ${ROLES[server]}: $scenario" \
					exchange $server $family "$scenario" $((++port))
			done
		done
	done
	topo_clear
}

begin_test
exchanges rxe client-closes server-closes reject no-listener sidr sidr-reject
exchanges siw client-closes server-closes reject no-listener
end_test
