# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The checks that surround every test: modules, ids and the kernel log.

: "${MODULES:=ours}"
# Each module is listed before those that it depends on.
readonly CM_MODULES=(rdma_ucm rdma_cm iw_cm ib_cm)

KERNEL_WARNINGS='WARNING:|\bBUG\b|Oops|Call Trace:|UBSAN:|refcount_t:|list_(add|del) '
KERNEL_WARNINGS+='|blocked for more than|detected stall|waiting for .* to become free'
readonly KERNEL_WARNINGS

is_built_in()
{
	[[ -d /sys/module/$1 && ! -e /sys/module/$1/initstate ]]
}

# module_origin MODULE
# Print "ours", "stock" or "unknown" for a loaded module.
module_origin()
{
	local sys=/sys/module/$1 loaded built

	if [ ! -e "$sys/version" ]; then
		[[ -d $sys && $(<"$sys/taint") != *O* ]] && echo stock || echo unknown
	elif [ -z "${MODULE_DIR-}" ] || is_built_in "$1"; then
		echo ours
	else
		loaded=$(od -An -v -tx1 -j16 "$sys/notes/.note.gnu.build-id")
		built=$(readelf -n "$MODULE_DIR/$1.ko")
		[[ $built == *"Build ID: ${loaded//[[:space:]]/}"* ]] && echo ours || echo unknown
	fi
}

has_no_cm()
{
	local module

	for module in "${CM_MODULES[@]}"; do
		[ ! -d "/sys/module/$module" ] || return 1
	done
}

# Load the four modules, and make sure that they are those of $MODULES. A test
# sets that to "none" in a guest that is to do without.
load_modules()
{
	local module expected

	[ "$MODULES" != none ] || { has_no_cm; return; }
	modprobe -a "${CM_MODULES[@]}"
	for module in "${CM_MODULES[@]}"; do
		case $MODULES,$module in
		mixed,rdma_*)	expected=stock ;;
		mixed,*)	expected=ours ;;
		*)		expected=$MODULES ;;
		esac
		expect_eq "the loaded $module" "$(module_origin "$module")" "$expected"
	done
}

is_unused()
{
	[ "$(<"/sys/module/$1/refcnt")" = 0 ]
}

# unload MODULE
# Unload a module, after those that use it.
unload()
{
	local holder

	[ -d "/sys/module/$1" ] || return 0
	! is_built_in "$1" || return 0
	for holder in "/sys/module/$1/holders"/*; do
		[ ! -e "$holder" ] || unload "${holder##*/}"
	done
	wait_for 10 is_unused "$1"
	rmmod "$1"
}

unload_modules()
{
	local module

	for module in "${CM_MODULES[@]}"; do
		unload "$module"
	done
}

# Replace our siw with the kernel's unmodified one; call this before any siw device is
# added. Our siw depends on iw_cm, and would be unloaded with it.
load_plain_siw()
{
	local plain=${MODULE_DIR-}/../extra/siw.ko

	[ -e "$plain" ] || return 0
	unload siw
	modinfo -F depends "$plain" | tr , ' ' | xargs modprobe -a
	insmod "$plain"
}

# cm_ids [FILTER]...
cm_ids()
{
	rdma resource show cm_id "$@"
}

count_ids()
{
	local listing lines=()

	listing=$(cm_ids "$@") || return
	[ -z "$listing" ] || mapfile lines <<<"$listing"
	echo ${#lines[@]}
}

# has_at_most_ids COUNT
has_at_most_ids()
{
	local count

	count=$(count_ids) && [ "$count" -le "$1" ]
}

is_listening()
{
	[[ $(cm_ids state LISTEN) =~ src-addr\ [^\ ]*:$1(\ |$) ]]
}

# wait_listener PORT
wait_listener()
{
	wait_for 20 is_listening "$1"
}

# check_ids COUNT
# Wait until at most COUNT ids exist. Drivers and kernel consumers release an id a little
# later than userspace does.
check_ids()
{
	eventually 10 has_at_most_ids "$1" && return
	echo "ids are left, beyond the $1 expected:"
	cm_ids
	return 1
}

# Each check of the log continues where the last one stopped, so that no message is missed
# between two cases, and none fails two of them.
open_kernel_log()
{
	exec {kernel_log_fd}</dev/kmsg
	read_kernel_log >/dev/null
}

read_kernel_log()
{
	# dd ends on EAGAIN, or on EPIPE if records were overwritten.
	dd iflag=nonblock bs=8k status=none <&"$kernel_log_fd" 2>&1 || true
}

check_kernel_log()
{
	local log

	# Most cases log nothing, and then there is no need to start dd.
	read -r -t 0 -u "$kernel_log_fd" || return 0
	log=$(read_kernel_log)
	if [[ $log == *"dd: "*"Broken pipe"* ]]; then
		echo "the kernel logged more than its buffer holds"
	elif [[ $log =~ $KERNEL_WARNINGS ]]; then
		grep -E -m1 -B5 -A60 "$KERNEL_WARNINGS" <<<"$log" | cut -s -d';' -f2-
	else
		return 0
	fi
	return 1
}

# Damage to a free object is otherwise found only when it is next allocated.
validate_slabs()
{
	local cache

	for cache in /sys/kernel/slab/{kmalloc-,ib_cm_,iw_cm_,rdma_cm_,rdma_ucm_,SDP}*; do
		[[ -e $cache && $(<"$cache/poison") == 1 ]] || continue
		echo 1 >"$cache/validate"
	done
}

readonly KMEMLEAK=/sys/kernel/debug/kmemleak

# Only the kernel of "make test-debug" has lockdep and kmemleak.
check_lockdep_and_kmemleak()
{
	local leaks

	if [ -e /proc/lockdep_stats ]; then
		grep -q 'debug_locks: *1' /proc/lockdep_stats || fail "lockdep has given up"
	fi
	[ -e $KMEMLEAK ] || return 0
	# kmemleak reports only objects that are 5 s old and unchanged since the previous scan.
	echo scan >$KMEMLEAK
	pause 5
	echo scan >$KMEMLEAK
	leaks=$(<$KMEMLEAK)
	[ -z "$leaks" ] || fail "kmemleak says: $(head -n 100 <<<"$leaks")"
}

# Save gcov's counters for "make coverage". They remain after a module is unloaded.
save_coverage()
{
	[[ -d /sys/kernel/debug/gcov && -n ${RESULTS-} ]] || return 0
	# Join them in one file, each under a heading, because writes to the host are slow.
	env -C /sys/kernel/debug/gcov find . -name '*.gcda' -exec tail -v -c +1 {} + \
		>"$CASE_DIR/gcov"
	cp "$CASE_DIR/gcov" "$RESULTS/guest$GUEST.gcov"
}

readonly TRACING=/sys/kernel/tracing/instances/rdma_cm_test

# Record every failure's tracepoint in that trace instance. lib/c/failure_trace.h reads it too.
trace_failures()
{
	mkdir $TRACING
	defer rmdir $TRACING
	printf '%s\n' ib_cma:icm_failure iw_cma:iwcm_failure rdma_cma:cm_failure \
		rdma_ucma:ucm_failure >$TRACING/set_event
}
