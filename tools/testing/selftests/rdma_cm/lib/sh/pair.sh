# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Two or three guests run the same script in step; $GUEST, from 0, tells them
# apart. A case passes if it does on all, and guest 0 reports it.
#
# On two real hosts set GUEST, CABLE (an unused interface between them) and
# SYNC_DIR (an empty folder that they share).

: "${GUEST:=0}" "${GUESTS:=2}"
# shellcheck disable=SC2034 # for topology.sh
readonly OTHER_GUEST=$(((GUEST + 1) % GUESTS))
readonly BARRIER_TIMEOUT=120

# The running case's number, or "test" outside one.
sync_scope="test"
barriers=0

is_pair()
{
	[ -n "${SYNC_DIR-}" ]
}

# on_guest N COMMAND...
on_guest()
{
	[ "$GUEST" != "$1" ] || "${@:2}"
}

# has_left GUEST
# True once that guest has finished the current case, or the whole test.
has_left()
{
	[ -e "$SYNC_DIR/verdict.$sync_scope.$1" ] || [ -e "$SYNC_DIR/verdict.test.$1" ]
}

# post NAME VALUE
# Publish a value to the other guests.
post()
{
	echo "$2" >"$SYNC_DIR/$1.$GUEST"
}

posted_or_left()
{
	[ -s "$1" ] || has_left "${1##*.}"
}

# await NAME
# Wait for each other guest to post NAME, and set $THEIRS to their values, concatenated.
# Returns false if one of them never will.
await()
{
	local file guest

	THEIRS=
	for ((guest = 0; guest < GUESTS; guest++)); do
		[ $guest != "$GUEST" ] || continue
		file=$SYNC_DIR/$1.$guest
		eventually $BARRIER_TIMEOUT posted_or_left "$file" && [ -s "$file" ] || return
		THEIRS+=$(<"$file")
	done
}

# barrier [VALUE]
# Wait until the other guest gets here too. Its VALUE is then in $THEIRS.
barrier()
{
	local name=barrier.$sync_scope.$((++barriers))

	post "$name" "${1-}"
	await "$name" || fail "another guest did not reach $name"
}
