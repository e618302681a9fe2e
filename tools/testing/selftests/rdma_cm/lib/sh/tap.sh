# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# TAP output for every shell script that reports cases. The plan is printed last, so a
# script that ends early has none, and its reader counts that as a failure.

# The exit status by which a kselftest says that it could not run.
readonly KSFT_SKIP=4

tap_cases=0
tap_failures=0

tap_begin()
{
	echo "TAP version 13"
}

# tap_diagnose [FILE]...
# Print the files, or else standard input, as comments.
tap_diagnose()
{
	sed 's/^/# /' "$@"
}

# tap_result STATUS NAME
# Report the next case. It has passed if STATUS is 0.
tap_result()
{
	tap_cases=$((tap_cases + 1))
	if [ "$1" = 0 ]; then
		echo "ok $tap_cases $2"
	else
		tap_failures=$((tap_failures + 1))
		echo "not ok $tap_cases $2"
	fi
}

# Print the plan. Returns false if any case has failed.
tap_end()
{
	echo "1..$tap_cases"
	[ "$tap_failures" = 0 ]
}

# tap_bail_out REASON
# Say that the remaining cases will not run. The caller exits.
tap_bail_out()
{
	echo "Bail out! $1"
}

# tap_skip_all REASON
# End a script that cannot run on this host, before its first case.
tap_skip_all()
{
	tap_begin
	echo "1..0 # SKIP $1"
	exit $KSFT_SKIP
}

# tap_forward FILE PREFIX REPORTER
# Read another program's TAP, and call "REPORTER STATUS NAME" for each of its cases, with
# PREFIX before the name. A case that it skipped is reported as failed. Its other lines
# become comments. Sets $tap_plan_error, which is empty if its plan matches its cases.
tap_forward()
{
	local line name status planned=none seen=0

	while IFS= read -r line; do
		if [[ $line =~ ^1\.\.([1-9][0-9]*)$ ]]; then
			planned=${BASH_REMATCH[1]}
		elif [[ $line =~ ^(not )?ok\ [0-9]+\ *(- )?(.*) ]]; then
			seen=$((seen + 1))
			status=${BASH_REMATCH[1]:-0} name=${BASH_REMATCH[3]}
			[[ ! ${name^^} =~ \#\ *(SKIP|TODO) ]] || status=1 name=${name//\#/-}
			"$3" "$status" "$2$name"
		elif [[ $line != "TAP version "* ]]; then
			echo "# ${line#\# }"
		fi
	done <"$1"
	tap_plan_error=
	# shellcheck disable=SC2034 # for the caller
	[ "$planned" = $seen ] || tap_plan_error="$seen cases, planned: $planned"
}
