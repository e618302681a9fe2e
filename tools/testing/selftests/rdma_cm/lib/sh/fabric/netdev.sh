# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Namespaces, IPoIB's interfaces, and RoCE HCAs on an interface.

# add_namespace NAME
add_namespace()
{
	ip netns add "$1"
	defer ip netns delete "$1"
	ip -n "$1" link set lo up
}

# in_namespace NAME COMMAND...
# An empty NAME is the initial namespace. Unlike "ip netns exec" it keeps /sys.
in_namespace()
{
	${1:+nsenter "--net=/run/netns/$1"} "${@:2}"
}

has_carrier()
{
	[[ $(ip ${2:+-n "$2"} -brief link show "$1") == *LOWER_UP* ]]
}

# configure_netdev NETDEV IPV4 IPV6 [NAMESPACE]
# Move an interface there, and bring it up with a /24 and a /64.
configure_netdev()
{
	[ -z "${4-}" ] || ip link set "$1" netns "$4"
	in_namespace "${4-}" sysctl -qw "net/ipv6/conf/$1/accept_dad=0"
	ip ${4:+-n "$4"} -batch - <<-END
		address add $2/24 dev $1
		address add $3/64 dev $1 nodad
		link set $1 up
	END
}

# ipoib_netdev PORT
# Print the name of the port's own interface, while it is in this namespace.
ipoib_netdev()
{
	local hca num dir

	split_port "$1"
	for dir in "/sys/class/infiniband/$hca/device/net"/*; do
		[[ -e $dir && ! -e $dir/parent && $(<"$dir/dev_port") == $((num - 1)) ]] || continue
		echo "${dir##*/}"
		return
	done
	fail "$1 has no IPoIB interface"
}

# ipoib_up PORT IPV4 IPV6 [NAMESPACE]
# Name the port's interface HCA_NUMBER, as in hca0_1, give it these addresses,
# and wait until it has joined its broadcast group. It lasts as long as the device.
ipoib_up()
{
	local hca num

	split_port "$1"
	modprobe ib_ipoib
	ip link set "$(ipoib_netdev "$1")" name "${hca}_$num"
	configure_netdev "${hca}_$num" "${@:2}"
	wait_for 30 has_carrier "${hca}_$num" "${4-}"
}

# ipoib_child PORT P_KEY IPV4 IPV6 [NAMESPACE]
# As ipoib_up, for a partition's child interface, such as hca0_1.8001. The port's own
# interface must be in this namespace, and be up.
ipoib_child()
{
	local hca num name

	split_port "$1"
	printf -v name '%s_%d.%04x' "$hca" "$num" $(($2 | 0x8000))
	ip link add link "$(ipoib_netdev "$1")" name "$name" type ipoib pkey $(($2 | 0x8000))
	defer ip ${5:+-n "$5"} link delete "$name"
	configure_netdev "$name" "${@:3}"
	wait_for 30 has_carrier "$name" "${5-}"
}

# ipoib_mode NETDEV datagram|connected [NAMESPACE]
ipoib_mode()
{
	ip ${3:+-n "$3"} link set "$1" type ipoib mode "$2"
}

# roce_add NAME NETDEV v1|v2|both [GIDS [NAMESPACE]]
# An HCA with one RoCE port, whose table has 64 slots unless GIDS says otherwise.
roce_add()
{
	load_hcasim
	make_folder "$HCASIM/hcas/$1" "1/type=$3" "1/gids=${4:-64}"
	echo "$2" | in_namespace "${5-}" tee "$HCASIM/hcas/$1/1/netdev" >/dev/null
	hca_on "$1"
	defer hca_expect_no_ids "$1"
}

# gid_of ADDRESS
# Print an IPv4 or IPv6 address in the form in which sysfs shows a GID.
gid_of()
{
	local head tail=() group groups=()

	if [[ $1 != *:* ]]; then
		IFS=. read -ra groups <<<"$1"
		printf '0000:0000:0000:0000:0000:ffff:%02x%02x:%02x%02x\n' "${groups[@]}"
		return
	fi
	IFS=: read -ra head <<<"${1%::*}"
	[[ $1 != *::* ]] || IFS=: read -ra tail <<<"${1#*::}"
	while [ $((${#head[@]} + ${#tail[@]})) -lt 8 ]; do
		head+=(0)
	done
	for group in "${head[@]}" "${tail[@]}"; do
		groups+=($((16#$group)))
	done
	printf '%04x:%04x:%04x:%04x:%04x:%04x:%04x:%04x\n' "${groups[@]}"
}

# has_gid PORT ADDRESS
# ib_core adds a new address to the table a little later.
has_gid()
{
	local hca num

	split_port "$1"
	grep -rqsx "$(gid_of "$2")" "/sys/class/infiniband/$hca/ports/$num/gids"
}

# roce_default_mode HCA v1|v2
# Set the RoCE version of the connections that rdma_cm starts on that HCA.
roce_default_mode()
{
	local dir=${HCASIM%/*}/rdma_cm/$1

	[ -d "$dir" ] || make_folder "$dir"
	if [ "$2" = v1 ]; then echo "IB/RoCE v1"; else echo "RoCE v2"; fi \
		>"$dir/ports/1/default_roce_mode"
}
