#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kernel's own run_kselftest.sh runs the installed tests, and skips those that the host
# cannot run. "make selftests" has installed them, with the kernel's lib.mk.
#
# guest: --timeout 150

. "$(dirname "$0")/../lib.sh"

readonly INSTALLED=${RDMA_CM_BUILD:-$SELFTESTS/../../../../build}/kselftest

# run_kselftest ARGUMENT...
# As on a real host, nothing in the environment leads to the checkout or to the build.
run_kselftest()
{
	env -i PATH=/usr/sbin:/usr/bin MODULES="$MODULES" SLOWDOWN="${SLOWDOWN:-1}" \
		"$INSTALLED/run_kselftest.sh" "$@" | tee "$CASE_DIR/output"
}

lists_every_test()
{
	(cd "$SELFTESTS" && printf '%s\n' */*.sh) | grep -vE '^(package|soak|kselftest)/' |
		sed 's|/|_|; s|^|rdma_cm:|' | sort >"$CASE_DIR/expected"
	run_kselftest --list | sort | diff -u "$CASE_DIR/expected" -
}

# This test runs one of the installed C programs, so it also shows that those are found.
runs_a_test()
{
	run_kselftest --test rdma_cm:sdp_ib.sh
	grep -qx "# timeout set to 900" "$CASE_DIR/output"
	grep -q "^# ok [0-9]* sdp_calls on hcasim: " "$CASE_DIR/output"
	grep -qx "ok 1 selftests: rdma_cm: sdp_ib.sh" "$CASE_DIR/output"
}

# skips TEST REASON
skips()
{
	run_kselftest --test "rdma_cm:$1.sh"
	grep -qF "# 1..0 # SKIP $2" "$CASE_DIR/output"
	grep -qx "ok 1 selftests: rdma_cm: $1.sh # SKIP" "$CASE_DIR/output"
}

# The installed test unloads the modules at its end.
runs_and_reloads()
{
	runs_a_test
	load_modules
}

begin_test
run_case "run_kselftest.sh lists every test" lists_every_test
run_case "it runs an installed test" runs_and_reloads
run_case "it skips a test that needs two hosts" skips multicast_roce "it needs several hosts"
run_case "it skips a test whose command is absent" skips gid_policy "this host lacks rdmacm"
end_test
