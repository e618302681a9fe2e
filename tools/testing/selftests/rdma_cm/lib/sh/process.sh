# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Assertions, waiting, background processes and cleaning up.

fail()
{
	echo "${BASH_SOURCE[1]##*/}:${BASH_LINENO[0]}: $*" >&2
	exit 1
}

# refute COMMAND...
# Fail the case if the command succeeds.
refute()
{
	! "$@" || fail "should have failed: $*"
}

# expect_eq WHAT ACTUAL EXPECTED
expect_eq()
{
	[ "$2" = "$3" ] || fail "$1 is '$2', not '$3'"
}

# pause SECONDS
# Sleep, by a timed read of a pipe that nobody writes to. Starting sleep(1) takes 30 ms in
# an emulator.
pause()
{
	[ -n "${silent_fd-}" ] || exec {silent_fd}<> <(:)
	read -r -t "$1" -u "$silent_fd" || true
}

# eventually SECONDS COMMAND...
# Retry a command until it succeeds. False if it never does.
# The pauses grow from 50 ms to 250 ms, because in an emulator each attempt can cost as much
# as 50 ms of CPU time.
eventually()
{
	local deadline=$((SECONDS + $1)) delays=(0.05 0.05 0.1 0.1 0.15 0.2 0.25) attempt=0

	until "${@:2}"; do
		[ "$SECONDS" -le "$deadline" ] || return 1
		pause "${delays[attempt++]-${delays[-1]}}"
	done
}

# wait_for SECONDS COMMAND...
wait_for()
{
	eventually "$@" || fail "still false after $1 s: ${*:2}"
}

# has_tcp_listener PORT
has_tcp_listener()
{
	[ -n "$(ss -Hltn "sport = $1")" ]
}

# checksum [FILE]
checksum()
{
	local sum

	read -r sum _ < <(sha256sum "$@") && echo "$sum"
}

deferred=()

# defer COMMAND...
# Run a command when the case ends or, outside a case, when the test does. Deferred commands
# run in reverse order.
defer()
{
	deferred+=("${*@Q}")
}

# run_deferred [DEPTH]
# Run all but the first DEPTH deferred commands now. False if any fails.
run_deferred()
{
	local command status=0

	while [ ${#deferred[@]} -gt "${1:-0}" ]; do
		command=${deferred[-1]}
		unset 'deferred[-1]'
		eval "$command" || { echo "cleanup failed: $command" >&2; status=1; }
	done
	return $status
}

# spawn COMMAND...
# Start a program in the background, with its pid in $!, and kill it when the case ends.
spawn()
{
	"$@" &
	defer stop $!
}

# has_ended PID
# A zombie counts as ended once its last thread is gone. Bash 5.2 may never reap it: on a
# busy host a timed read can expire before it waits, which leaves random signals blocked.
has_ended()
{
	local stat fields

	kill -0 "$1" 2>/dev/null && read -r stat 2>/dev/null <"/proc/$1/stat" || return 0
	# shellcheck disable=SC2206 # numbers and a letter
	fields=(${stat##*) })
	[[ ${fields[0]} == Z && ${fields[17]} == 1 ]]
}

# stop PID [SIGNAL]
# End a child, if it still runs, and wait for it.
stop()
{
	# Once the child has been reaped, its pid may belong to another process.
	[[ $'\n'$(jobs -pr)$'\n' == *$'\n'$1$'\n'* ]] || return 0
	{
		kill -"${2:-KILL}" "$1" || true
		wait "$1" || true
	} 2>/dev/null
}

# set_sysctl PATH VALUE
# Set a file under /proc/sys, and defer putting its value back.
set_sysctl()
{
	defer sysctl -qw "$1=$(<"/proc/sys/$1")"
	echo "$2" >"/proc/sys/$1"
}

# defer_mount MOUNT_ARGUMENT... DIR
defer_mount()
{
	mount "$@"
	defer umount "${@: -1}"
}

readonly CONFIGFS=/sys/kernel/config

use_configfs()
{
	modprobe configfs
	mountpoint -q $CONFIGFS || defer_mount -t configfs configfs $CONFIGFS
}
