# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Running cases and reporting them in TAP. The plan comes last, so a test that
# ends early has none.

# Seconds. A test may raise it.
CASE_TIMEOUT=90

steps=0
reported=0
failures=0

diagnose()
{
	sed 's/^/# /' "$@"
}

# report STATUS NAME
report()
{
	local verdict=ok

	reported=$((reported + 1))
	if [ "$1" != 0 ]; then
		verdict="not ok"
		failures=$((failures + 1))
	fi
	if [ "$GUEST" = 0 ]; then
		echo "$verdict $reported $2"
	elif [ "$1" != 0 ]; then
		echo "# failed: $2"
	fi
}

# A subshell has its own cleanups and barriers.
begin_scope()
{
	# shellcheck disable=SC2034 # they are process.sh's and pair.sh's
	deferred=() sync_scope=$1 barriers=0
}

# supervise COMMAND...
# Run a command in a process group of its own, with a time limit and an empty
# folder, $CASE_DIR. Sets step_log and step_status.
supervise()
{
	steps=$((steps + 1))
	step_log=$log_dir/$steps.log
	step_status=0
	CASE_DIR=$test_dir/$steps
	: >"$step_log"
	set -m
	(
		set +m
		begin_scope $steps
		trap 'run_deferred || exit 1' EXIT
		mkdir "$CASE_DIR"
		"$@"
	) </dev/null &>>"$step_log" &
	step_pid=$!
	set +m

	# Bash would announce each child that a signal ends.
	{
		eventually "$CASE_TIMEOUT" has_ended $step_pid || interrupt_step >>"$step_log"
		kill -KILL -- -$step_pid || true
		has_ended $step_pid && wait $step_pid || step_status=1
	} 2>/dev/null
	step_pid=
}

interrupt_step()
{
	step_status=1
	echo "timed out after $CASE_TIMEOUT s, with these running:"
	ps -o pid,stat,wchan:24,args -p "$(pgrep -d, -g "$step_pid")" || true
	kill -TERM -- -"$step_pid" || true
	eventually 10 has_ended "$step_pid" || true
}

# conclude NAME
# Report the last step, given the kernel's log and the other guest's verdict.
conclude()
{
	check_kernel_log >>"$step_log" || step_status=1
	[ "$step_status" = 0 ] || tail -n 120 "$step_log" | diagnose
	if is_pair; then
		post "verdict.$steps" "$step_status"
		await "verdict.$steps" && [[ $THEIRS =~ ^0+$ ]] || step_status=1
	fi
	report "$step_status" "$1"
}

# run_case NAME COMMAND...
# Run a command or function in a subshell; its output is shown if it fails. It
# must leave no more ids than it found, and the kernel must not complain.
run_case()
{
	local ids

	ids=$(count_ids)
	supervise "${@:2}"
	check_ids "$ids" >>"$step_log" || step_status=1
	conclude "$1"
}

# run_tap NAME PROGRAM...
# Run a program that prints TAP, and report its cases as ours. One more case
# covers its plan, its exit status and all that run_case checks.
run_tap()
{
	local ids line planned=none seen=0 before=$failures

	ids=$(count_ids)
	supervise "${@:2}"
	while IFS= read -r line; do
		if [[ $line =~ ^1\.\.([1-9][0-9]*)$ ]]; then
			planned=${BASH_REMATCH[1]}
		elif [[ $line =~ ^(not )?ok\ [0-9]+\ *(- )?(.*) ]]; then
			seen=$((seen + 1))
			set -- "$1" "${BASH_REMATCH[1]:-0}" "${BASH_REMATCH[3]}"
			[[ ! ${3^^} =~ \#\ *(SKIP|TODO) ]] || set -- "$1" 1 "${3//\#/-}"
			report "$2" "$1: $3"
		elif [[ $line != "TAP version "* ]]; then
			echo "# ${line#\# }"
		fi
	done <"$step_log"

	step_log=$step_log.end
	{
		# A case that failed explains a bad exit status.
		[ $failures = $before ] || step_status=0
		[ $step_status = 0 ] || echo "the program failed"
		[ "$planned" = $seen ] || { echo "$seen cases, planned: $planned"; step_status=1; }
		check_ids "$ids" || step_status=1
	} >"$step_log"
	conclude "$1: runs to its end and leaves nothing behind"
}

leave_test()
{
	local status=$?

	[ -z "${step_pid-}" ] || { kill -TERM -- -"$step_pid" && wait "$step_pid"; } || true
	run_deferred || status=1
	if [ -z "${test_ended-}" ]; then
		echo "Bail out! ${0##*/} ended early"
		status=1
	fi
	! is_pair || post verdict.test $status
	rm -rf "$test_dir"
	exit $status
}

begin_test()
{
	on_guest 0 echo "TAP version 13"
	if [ $EUID != 0 ]; then
		echo "Bail out! ${0##*/} needs root"
		exit 1
	fi
	test_dir=$(mktemp -d)
	log_dir=${RESULTS:-$test_dir}/guest$GUEST.cases
	mkdir -p "$log_dir"
	trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: status $? from: $BASH_COMMAND" >&2' ERR
	trap leave_test EXIT

	open_kernel_log
	supervise load_modules
	conclude "the loaded modules are $MODULES"
	[ $failures = 0 ] || exit 1
	fixed_cases=$reported
}

check_end()
{
	[ "$cleanup_status" = 0 ] || fail "cleaning up failed: $(<"$test_dir/cleanup")"
	[ $reported -gt "$fixed_cases" ] || fail "the test has no case"
	check_ids 0
	validate_slabs
	unload_modules
	save_coverage
	ask_checkers
}

end_test()
{
	cleanup_status=0
	run_deferred &>"$test_dir/cleanup" || cleanup_status=1
	supervise check_end
	conclude "no id is left and the modules unload"
	on_guest 0 echo "1..$reported"
	test_ended=1
	exit $((failures != 0))
}
