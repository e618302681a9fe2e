# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Checking what rdmacm says.
#
# needs: rdmacm python3

# refuses STATUS MESSAGE COMMAND...
refuses()
{
	local status=0 said

	said=$("${@:3}" 2>&1 >/dev/null) || status=$?
	expect_eq "the status of ${*:3}" "$status" "$1"
	[[ $said == "Error: "*"$2"* ]] || fail "${*:3} said: $said"
}

# has_all TEXT PART...
has_all()
{
	local part

	for part in "${@:2}"; do
		[[ $1 == *"$part"* ]] || fail "'$part' is not in: $1"
	done
}

# has_failed FILTER PART...
# True if the latest failure that matches the filter contains every PART.
has_failed()
{
	local said part

	said=$(rdmacm why last 1 "$1")
	for part in "${@:2}"; do
		[[ $said == *"$part"* ]] || return 1
	done
	echo "$said"
}

# expect_why FILTER PART...
expect_why()
{
	eventually 10 has_failed "$@" || fail "no failure has '${*:2}': $(rdmacm why last 4)"
}

# expect_ping_failure STEP "ARGUMENTS" PART...
# "rdmacm ping ARGUMENTS" must fail at that step, with a message that has every PART.
expect_ping_failure()
{
	local said status=0 arguments

	read -ra arguments <<<"$2"
	said=$(rdmacm ping "${arguments[@]}") || status=$?
	echo "$said"
	expect_eq "ping's status" $status 2
	[[ $'\n'$said =~ $'\n'$1\ +failed\ [^$'\n']*$'\n'\ {4}[^$'\n']*$ ]] ||
		fail "it did not stop at $1"
	has_all "${BASH_REMATCH[0]}" "${@:3}"
}

# json_is EXPRESSION COMMAND...
# The command must print JSON. The Python expression must be true, with that JSON as j.
json_is()
{
	"${@:2}" >"$CASE_DIR/json" || [ $? = 2 ]
	python3 -SI -c "import json, sys
j = json.load(sys.stdin)
assert ($1), j" <"$CASE_DIR/json"
}
