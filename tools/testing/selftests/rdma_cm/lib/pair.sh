# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Two guests run the same script in step; $GUEST, 0 or 1, tells them apart. A
# case passes if it does on both, and guest 0 reports it.
#
# On two real hosts set GUEST, CABLE (an unused interface between them) and
# SYNC_DIR (an empty folder that they share).

: "${GUEST:=0}"
readonly OTHER_GUEST=$((1 - GUEST))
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

other_has_left()
{
	[ -e "$SYNC_DIR/verdict.$sync_scope.$OTHER_GUEST" ] ||
		[ -e "$SYNC_DIR/verdict.test.$OTHER_GUEST" ]
}

# post NAME VALUE
post()
{
	echo "$2" >"$SYNC_DIR/$1.$GUEST"
}

posted_or_left()
{
	[ -s "$1" ] || other_has_left
}

# await NAME
# Set $THEIRS to what the other guest posts. False if it never will.
await()
{
	local file=$SYNC_DIR/$1.$OTHER_GUEST

	eventually $BARRIER_TIMEOUT posted_or_left "$file" && [ -s "$file" ] || return
	# shellcheck disable=SC2034 # for the caller
	THEIRS=$(<"$file")
}

# barrier [VALUE]
# Wait until the other guest gets here too. Its VALUE is then in $THEIRS.
barrier()
{
	local name=barrier.$sync_scope.$((++barriers))

	post "$name" "${1-}"
	await "$name" || fail "guest $OTHER_GUEST did not reach $name"
}
