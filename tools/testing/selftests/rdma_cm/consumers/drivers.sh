#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The distribution's hardware drivers, and all of its modules that import one of
# our symbols, load beside ours. A load fails if a symbol or its CRC differs.
#
# needs: stock-modules mlx5_ib.ko mlx4_ib.ko irdma.ko iw_cxgb4.ko bnxt_re.ko qedr.ko
# guest: --timeout 150

. "$(dirname "$0")/../lib.sh"

readonly HARDWARE_DRIVERS=(mlx5_ib mlx4_ib irdma iw_cxgb4 bnxt_re qedr)

# Print the modules, other than the four, that depend on one of the four.
list_importers()
{
	local ours="/(${CM_MODULES[*]})[.]ko"

	awk -F: -v ours="${ours// /|}" '
		$1 !~ ours && $2 ~ ours && $1 ~ /^kernel/ {
			gsub(/.*\/|\.ko.*/, "", $1)
			gsub(/-/, "_", $1)
			print $1
		}' "/lib/modules/$(uname -r)/modules.dep"
}

loads()
{
	modprobe "$1"
	expect_eq "the state of $1" "$(<"/sys/module/$1/initstate")" live
}

# links MODULE
links()
{
	local module

	loads "$1"
	for module in "${CM_MODULES[@]}"; do
		[ ! -e "/sys/module/$module/holders/$1" ] || return 0
	done
	fail "$1 holds none of ${CM_MODULES[*]}"
}

begin_test
importers=$(list_importers)
[ -n "$importers" ] || fail "modules.dep lists no user of ${CM_MODULES[*]}"
for driver in "${HARDWARE_DRIVERS[@]}"; do
	run_case "$driver loads" loads "$driver"
done
for importer in $importers; do
	run_case "$importer links to the connection manager" links "$importer"
done
end_test
