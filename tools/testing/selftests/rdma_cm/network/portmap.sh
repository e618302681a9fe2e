#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The iWARP port mapper, with rdma-core's daemon.
#
# guest: --timeout 150

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/portmap.sh"
. "$SELFTESTS/lib/sh/suites.sh"

is_live()
{
	grep -qsx live "/sys/module/$1/initstate"
}

module_finds_daemon()
{
	unload_modules
	spawn iwpmd --systemd
	wait_for 20 is_live iw_cm
	load_modules
	uses_running_daemon

	# This instance of iw_cm is loaded after the daemon has started, and gets no HELLO.
	unload_modules
	load_modules
	uses_running_daemon
}

uses_running_daemon()
{
	portmap_iwpmd -d siw_main0 -a "$MAIN_ADDR" "already runs"
}

begin_test
protect_stock_from_mapper
load_plain_siw
topo_suites siw
run_suite portmap_iwpmd
run_case "the daemon loads iw_cm, and a reloaded iw_cm finds the daemon" module_finds_daemon
end_test
