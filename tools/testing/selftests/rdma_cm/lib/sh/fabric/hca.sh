# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# hcasim's HCAs and their ports.

readonly HCASIM=/sys/kernel/config/hcasim
readonly FABRIC_DIR=/run/hcasim

load_hcasim()
{
	[ ! -d $HCASIM ] || return 0
	modprobe -a hcasim ib_umad ib_uverbs
	[ -d $HCASIM ] || mount -t configfs configfs ${HCASIM%/*}
	mkdir -p $FABRIC_DIR
}

# make_folder DIR [FILE=VALUE]...
make_folder()
{
	local setting

	mkdir "$1"
	defer remove_folder "$1"
	for setting in "${@:2}"; do
		echo "${setting#*=}" >"$1/${setting%%=*}"
	done
}

remove_folder()
{
	[ ! -d "$1" ] || rmdir "$1"
}

# split_port PORT
# Set hca and num, which the caller has made local.
split_port()
{
	hca=${1%/*} num=1
	[[ $1 != */* ]] || num=${1#*/}
}

# hca_add NAME [FILE=VALUE]...
# Make an HCA, write its files in configfs, and turn it on.
hca_add()
{
	load_hcasim
	make_folder "$HCASIM/hcas/$1" "${@:2}" enable=1
	defer hca_expect_no_ids "$1"
}

# Ids are listed by device, so this is the last chance to see a leaked one.
hca_expect_no_ids()
{
	[ -e "/sys/class/infiniband/$1" ] || return 0
	eventually 10 has_no_ids_on "$1" || { cm_ids link "$1"; return 1; }
}

# hca_off NAME
# Remove the device, under whatever uses it. Its cables stay in place.
hca_off()
{
	echo 0 >"$HCASIM/hcas/$1/enable"
}

# hca_on NAME
# Register the device again, as after a reset. Then call wait_active and ipoib_up again.
hca_on()
{
	echo 1 >"$HCASIM/hcas/$1/enable"
}

# port_attribute PORT FILE
# Print a file of the port in sysfs: lid, state, gids/0, pkeys/1...
port_attribute()
{
	local hca num

	split_port "$1"
	echo "$(<"/sys/class/infiniband/$hca/ports/$num/$2")"
}

# port_lid PORT
# Print the LID in decimal.
port_lid()
{
	echo $(($(port_attribute "$1" lid)))
}

# port_gid PORT
port_gid()
{
	port_attribute "$1" gids/0
}

# port_guid PORT
# Print the GUID in the form that OpenSM's files use. The HCA may be off.
port_guid()
{
	local hca num

	split_port "$1"
	printf '0x%016x\n' $(($(<"$HCASIM/hcas/$hca/guid") + num))
}

# port_is STATE PORT...
# STATE is DOWN, INIT or ACTIVE.
port_is()
{
	local hca num port

	for port in "${@:2}"; do
		split_port "$port"
		[[ $(<"/sys/class/infiniband/$hca/ports/$num/state") == *": $1" ]] || return 1
	done
}

# wait_active PORT...
wait_active()
{
	wait_for 30 port_is ACTIVE "$@"
}

# port_write PORT FILE VALUE
port_write()
{
	local hca num

	split_port "$1"
	echo "$3" >"$HCASIM/hcas/$hca/$num/$2"
}

# port_counter PORT NAME
# Print a count of packets: those sent, received, or discarded for a reason such as bad_pkey.
port_counter()
{
	local hca num name value

	split_port "$1"
	while read -r name value; do
		[ "$name" != "$2" ] || { echo "$value"; return; }
	done <"$HCASIM/hcas/$hca/$num/counters"
	fail "a port has no counter '$2'"
}
