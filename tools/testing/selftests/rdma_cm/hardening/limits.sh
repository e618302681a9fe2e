#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What an ordinary user may have, and may not do.
#
# needs: siw.ko rdma_rxe.ko sdp.ko
# guest: --timeout 200

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/suites.sh"
. "$SELFTESTS/lib/sh/rdmacm.sh"
. "$SELFTESTS/lib/sh/cgroup.sh"

# Raise the limit on ids, so that the case reaches the limit on multicast groups.
most_groups()
{
	local limit=/proc/sys/net/rdma_ucm/max_user_ids before

	before=$(<$limit)
	echo 20000 >$limit
	run_suite quotas "a user's multicast groups"
	echo "$before" >$limit
}

settings()
{
	rdmacm roce save
	rdmacm proxy save
	rdmacm timeout save
}

# changes_are_refused WRAPPER...
changes_are_refused()
{
	local before command

	rdmacm roce add 198.51.100.0/24 v2
	defer rdmacm roce flush
	rdmacm proxy add 203.0.113.7 via 192.0.2.9
	defer rdmacm proxy delete 203.0.113.7
	before=$(settings)
	while read -ra command; do
		refuses 2 CAP_NET_ADMIN "$@" rdmacm "${command[@]}" </dev/null
	done <<-END
		roce set rxe_main0/1 v2
		roce add 192.0.2.0/24 v1
		roce delete 198.51.100.0/24
		roce flush
		proxy add 203.0.113.8 via 192.0.2.9
		proxy delete 203.0.113.7
		proxy flush
		timeout set 1s
		monitor
	END
	expect_eq "the settings" "$(settings)" "$before"
	has_all "$(refute timeout 20 "$@" rping -s -a "$MAIN_ADDR" -p 80 2>&1)" "Permission denied"
}

# The commands run as root of a new network namespace, in which the host's devices are visible.
own_namespace()
{
	local before

	before=$(settings)
	unshare --user --map-root-user --net sh -ec "
		rdmacm roce add ::/0 v1
		rdmacm proxy add 203.0.113.8 via 192.0.2.9
		rdmacm timeout set 1s
		rdmacm roce set rxe_main0/1 v1 || true
		test ! -e /proc/sys/net/rdma_ucm/max_user_ids"
	expect_eq "the host's settings" "$(settings)" "$before"
}

# files_are_closed WRAPPER...
files_are_closed()
{
	local config=$CONFIGFS/rdma_cm file value

	mkdir "$config"/rxe_main0
	defer rmdir "$config"/rxe_main0
	for file in /proc/sys/net/{rdma_ucm,iw_cm,sdp}/* /sys/module/{ib_cm,sdp}/parameters/* \
		"$config"/rxe_main0/ports/1/*; do
		value=$(<"$file")
		has_all "$(refute as_nobody "$@" tee "$file" <<<"$value" 2>&1)" "Permission denied"
		echo "$value" >"$file"
	done
	has_all "$(refute as_nobody "$@" rmdir "$config"/rxe_main0 2>&1)" "Permission denied"
}

as_nobody()
{
	setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
}

begin_test
modprobe sdp
use_configfs
set_sysctl net/rdma_ucm/max_user_ids 64
set_sysctl net/rdma_ucm/max_user_events 16
trace_failures
mount_cgroups

topo_suites rxe
run_suite quotas
most_groups
with_cgroup run_suite quotas "own ids are charged"
with_cgroup run_suite quotas "requests are charged"
with_cgroup run_suite quotas "ids of SDP sockets"
run_case "without capabilities nothing can be changed" \
	changes_are_refused setpriv --bounding-set -all
run_case "nor as the root of a user namespace" changes_are_refused unshare --user --map-root-user
run_suite privileges
run_case "the settings' files are closed to a user" files_are_closed
run_case "also to one who is root of a user namespace" \
	files_are_closed unshare --user --map-root-user
run_case "a network namespace's root changes only that" own_namespace
topo_clear

topo_suites siw
run_suite quotas
end_test
