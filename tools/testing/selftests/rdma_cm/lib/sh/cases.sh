# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2154 # the tap_ variables are tap.sh's
#
# The frame of a test: begin_test, then run_case or run_tap for each case, then end_test.

# The time limit of one case, in seconds. A test may raise it.
CASE_TIMEOUT=90

steps=0

# report STATUS NAME
# Every guest counts its cases, but only guest 0 prints TAP.
report()
{
	if [ "$GUEST" = 0 ]; then
		tap_result "$1" "$2"
	else
		tap_result "$1" "$2" >/dev/null
		[ "$1" = 0 ] || echo "# failed: $2"
	fi
}

# Give a subshell its own list of cleanups and its own barriers.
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
		trap leave_step EXIT
		mkdir "$CASE_DIR"
		"$@"
	) </dev/null &>>"$step_log" &
	step_pid=$!
	set +m

	# Bash would announce each child that a signal ends.
	{
		wait_for_step || interrupt_step >>"$step_log"
		kill -KILL -- -$step_pid || true
		has_ended $step_pid && wait $step_pid || step_status=1
	} 2>/dev/null
	step_pid=
}

# The EXIT trap of a step: clean up, and wake wait_for_step.
leave_step()
{
	local cleaned=1

	run_deferred || cleaned=
	echo "$steps" >&"$step_end_fd"
	[ -n "$cleaned" ] || exit 1
}

# Returns false if the step outlasts its time limit. It sleeps on a pipe, since fast polling
# takes a tenth of an emulated CPU. The slow poll finds a step that was killed.
wait_for_step()
{
	local deadline=$((SECONDS + CASE_TIMEOUT)) ended=

	until [ "$ended" = $steps ] || has_ended "$step_pid"; do
		[ $SECONDS -le $deadline ] || return 1
		read -r -t 1 -u "$step_end_fd" ended || true
	done
	eventually 10 has_ended "$step_pid"
}

interrupt_step()
{
	step_status=1
	echo "timed out after $CASE_TIMEOUT s, with these running:"
	ps -o pid,stat,wchan:24,args -p "$(pgrep -d, -g "$step_pid")" || true
	kill -TERM -- -"$step_pid" || true
	eventually 10 has_ended "$step_pid" || true
}

# report_step NAME
# Report the last step as a case. It also fails if the kernel has logged a warning, or if it
# failed on another guest.
report_step()
{
	check_kernel_log >>"$step_log" || step_status=1
	[ "$step_status" = 0 ] || tail -n 120 "$step_log" | tap_diagnose
	if is_pair; then
		post "verdict.$steps" "$step_status"
		await "verdict.$steps" && [[ $THEIRS =~ ^0+$ ]] || step_status=1
	fi
	report "$step_status" "$1"
}

# run_case NAME COMMAND...
# Run a command or function in a subshell; its output is shown if it fails. It must leave no
# more ids than it found, and the kernel must log no warning.
run_case()
{
	local ids

	ids=$(count_ids)
	supervise "${@:2}"
	check_ids "$ids" >>"$step_log" || step_status=1
	report_step "$1"
}

# run_tap NAME PROGRAM...
# Run a program that prints TAP, and report its cases as ours. One more case
# covers its plan, its exit status and all that run_case checks.
run_tap()
{
	local ids before=$tap_failures

	ids=$(count_ids)
	supervise "${@:2}"
	tap_forward "$step_log" "$1: " report

	step_log=$step_log.end
	{
		# A case that failed explains a bad exit status.
		[ "$tap_failures" = "$before" ] || step_status=0
		[ $step_status = 0 ] || echo "the program failed"
		[ -z "$tap_plan_error" ] || { echo "$tap_plan_error"; step_status=1; }
		check_ids "$ids" || step_status=1
	} >"$step_log"
	report_step "$1: runs to its end and leaves nothing behind"
}

# The EXIT trap of a test: end the running case, and clean up.
leave_test()
{
	local status=$?

	[ -z "${step_pid-}" ] || { kill -TERM -- -"$step_pid" && wait "$step_pid"; } || true
	run_deferred || status=1
	if [ -z "${test_ended-}" ]; then
		tap_bail_out "${0##*/} ended early"
		status=1
	fi
	! is_pair || post verdict.test $status
	rm -rf "$test_dir"
	exit $status
}

# Start the TAP output. The first case loads the modules and checks whose they are.
begin_test()
{
	on_guest 0 tap_begin
	if [ $EUID != 0 ]; then
		tap_bail_out "${0##*/} needs root"
		exit 1
	fi
	test_dir=$(mktemp -d)
	log_dir=${RESULTS:-$test_dir}/guest$GUEST.cases
	mkdir -p "$log_dir"
	trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: status $? from: $BASH_COMMAND" >&2' ERR
	trap leave_test EXIT

	exec {step_end_fd}<> <(:)
	open_kernel_log
	supervise load_modules
	report_step "the loaded modules are $MODULES"
	[ "$tap_failures" = 0 ] || exit 1
	fixed_cases=$tap_cases
}

check_end()
{
	[ "$cleanup_status" = 0 ] || fail "cleaning up failed: $(<"$test_dir/cleanup")"
	[ "$tap_cases" -gt "$fixed_cases" ] || fail "the test has no case"
	check_ids 0
	validate_slabs
	unload_modules
	save_coverage
	check_lockdep_and_kmemleak
}

# Clean up, check that nothing is left and that the modules unload, and exit.
end_test()
{
	cleanup_status=0
	run_deferred &>"$test_dir/cleanup" || cleanup_status=1
	supervise check_end
	report_step "no id is left and the modules unload"
	test_ended=1
	on_guest 0 tap_end || true
	exit $((tap_failures != 0))
}
