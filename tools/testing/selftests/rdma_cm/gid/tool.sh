#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# rdmacm: its output, its errors and its saved files; on rxe, which has only v2.
#
# needs: siw.ko rdma_rxe.ko 8021q.ko ../../../install/restore-rules
# guest: --timeout 150

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/rdmacm.sh"

# Files as a release wrote them. Every later version must read them whole.
readonly ROCE_FORMAT_1="rdmacm roce format 1
link rxe_cm0/1 by-route
rule 192.0.2.128/25 v2
rule 192.0.2.0/24 v1
rule 0.0.0.0/0 default
rule 2001:db8:1::/48 by-route"
readonly PROXY_FORMAT_1="rdmacm proxy format 1
proxy 198.51.100.7/32 via 192.0.2.9
proxy 2001:db8:2::/64 via 2001:db8::9"

settings()
{
	rdmacm roce save
	rdmacm proxy save
}

restore_both()
{
	defer rdmacm roce flush
	defer rdmacm proxy flush
	rdmacm roce restore <<<"$ROCE_FORMAT_1"
	rdmacm proxy restore <<<"$PROXY_FORMAT_1"
}

is_as_saved()
{
	expect_eq "the settings" "$(settings)" "$ROCE_FORMAT_1"$'\n'"$PROXY_FORMAT_1"
}

shows()
{
	restore_both
	is_as_saved
	expect_eq "roce" "$(rdmacm roce | head -n2)" \
		"link rxe_cm0/1 policy by-route versions v2 default v2"$'\n'"rule 192.0.2.128/25 policy v2"
	expect_eq "proxy" "$(rdmacm -j proxy)" \
		'[{"prefix":"198.51.100.7/32","via":"192.0.2.9"},{"prefix":"2001:db8:2::/64","via":"2001:db8::9"}]'
	rdmacm roce delete 192.0.2.0/24
	rdmacm roce del 192.0.2.128/25
	rdmacm roce delete 2001:db8:1::/48
	expect_eq "roce" "$(rdmacm -json roce show)" \
		'{"ports":[{"device":"rxe_cm0","port":1,"policy":"by-route","versions":["v2"],"default":"v2"}],"rules":[{"prefix":"0.0.0.0/0","policy":"default"}]}'
	expect_eq "route" "$(rdmacm -j route 192.0.2.9 | sed 's/"slot":[0-9]*/"slot":N/')" \
		'[{"destination":"192.0.2.9","source":"192.0.2.1","netdev":"cm0","gateway":false,"device":"rxe_cm0","port":1,"slot":N,"gid":"::ffff:192.0.2.1","type":"roce-v2-ipv4","policy":"default","decided_by":"rule","rule":"0.0.0.0/0"}]'
	rdmacm -j -p gid | python3 -m json.tool | grep '"type": "roce-v2-ipv6"'
}

only_v2()
{
	defer rdmacm roce flush
	ip netns attach home $$
	defer ip netns delete home
	rdmacm roce set rxe_cm0/1 by-route
	expect_eq "by-route" "$(probe_roce_version home "$ADDR4")" v2
	rdmacm roce add "$ADDR4" v1
	expect_eq "a rule for v1" "$(probe_roce_version home "$ADDR4" option=4 "$ADDR4" | xargs)" \
		"EPROTONOSUPPORT ROCE_VERSION_MISSING v2"
	# A port's policy is removed with its device.
	rdma link delete rxe_cm0
	rdma link add rxe_cm0 type rxe netdev cm0
	rdmacm roce | grep "^link rxe_cm0/1 policy default "
}

routes()
{
	add_netdev plain0 type dummy
	add_address plain0 198.51.100.1 2001:db8:1::1
	refuses 2 "no route" rdmacm route 203.0.113.1
	refuses 2 "No RDMA device serves the interface plain0" rdmacm route 198.51.100.2
	refuses 2 "not an address of this host" rdmacm route 192.0.2.2 from 192.0.2.77
	refuses 2 "needs its interface" rdmacm route fe80::1
	refuses 2 "not an address of this host" rdmacm route 2001:db8::2 from fe80::77
	refuses 2 '"2001:db8::1": not of the destination' rdmacm route 192.0.2.2 from 2001:db8::1
	refuses 2 "lacks the RoCE version" rdmacm route 192.0.2.2 policy v1
	rdmacm route fe80::1%cm0 | grep "netdev cm0 link rxe_cm0/1 .* type roce-v2-ipv6 "
	modprobe siw
	add_rdma_device siw plain0
	expect_eq "on iWARP" "$(rdmacm route 198.51.100.2)" \
		"198.51.100.2 from 198.51.100.1 netdev plain0 link siw_plain0/1"
	refuses 2 '"siw_plain0/1": not a RoCE port' rdmacm roce set siw_plain0/1 v2
	defer rdmacm proxy flush
	rdmacm proxy add 198.51.100.2 via 198.51.100.3
	refuses 2 "iWARP cannot use one" rdmacm route 198.51.100.2
	expect_eq "neighbours that were asked for" "$(ip neighbour show dev plain0)" ""
}

bad_words()
{
	restore_both
	refuses 1 '"bogus" is unknown' rdmacm bogus
	refuses 1 '"v3" is not a policy' rdmacm roce set rxe_cm0/1 v3
	refuses 1 'a policy is missing' rdmacm roce add 198.18.0.0/15
	refuses 1 '"rxe_cm0" is not a port' rdmacm roce set rxe_cm0 v2
	refuses 1 '"198.18.0/15" is not a prefix' rdmacm roce add 198.18.0/15 v2
	refuses 1 'the length in "198.18.0.0/33"' rdmacm roce add 198.18.0.0/33 v2
	refuses 1 'the length in "198.18.0.0/"' rdmacm roce add 198.18.0.0/ v2
	refuses 1 '"now" is not expected' rdmacm roce flush now
	refuses 1 '"by" is where "via" belongs' rdmacm proxy add 198.18.0.1 by 192.0.2.9
	refuses 1 'no interface "eth9"' rdmacm gid show netdev eth9
	refuses 2 '"mlx5_9/1": no such RDMA device' rdmacm roce set mlx5_9/1 v2
	refuses 2 '"rxe_cm0/2": the device has no such port' rdmacm roce set rxe_cm0/2 v2
	refuses 2 '"rxe_cm0/1": the port lacks that RoCE version' rdmacm roce set rxe_cm0/1 v1
	refuses 2 '"198.18.0.1/15": the address has bits set' rdmacm roce add 198.18.0.1/15 v2
	refuses 2 '"192.0.2.0/24": the prefix has a rule already' rdmacm roce add 192.0.2.0/24 v2
	refuses 2 '"198.18.0.0/15": the prefix has no rule' rdmacm roce delete 198.18.0.0/15
	refuses 2 '"0.0.0.0": not the address of a host' rdmacm proxy add 198.18.0.1 via 0.0.0.0
	refuses 2 'cannot write' sh -c 'rdmacm roce save >/dev/full'
	is_as_saved
}

# restore_is_refused STATUS MESSAGE TEXT
restore_is_refused()
{
	printf '%b' "$3" >"$CASE_DIR/file"
	refuses "$1" "$CASE_DIR/file$2" rdmacm roce restore "$CASE_DIR/file"
}

bad_files()
{
	local good='rdmacm roce format 1\nrule 198.18.0.0/15 v2\n'

	restore_both
	restore_is_refused 1 ': the file does not begin with' ''
	restore_is_refused 1 ':1: the file does not begin with' "$PROXY_FORMAT_1"
	restore_is_refused 1 ':1: format "2" is unknown' 'rdmacm roce format 2\n'
	restore_is_refused 1 ':1: not plain text' '\xff\xfer\0d\0'
	restore_is_refused 1 ':2: "v" is not a policy' \
		'rdmacm roce format 1 # x\rrule 198.18.0.0/15 v\r'
	restore_is_refused 1 ':3: "route" is neither' "${good}route 198.18.0.0/16 v2\n"
	restore_is_refused 1 ':3: "v" is not a policy' "${good}rule 198.18.0.0/16 v"
	restore_is_refused 2 ':4: "198.18.0.0/15": the prefix has a rule already' \
		"$good\nrule 198.18.0.0/15 v1\nrule ::/0 v2\n"
	restore_is_refused 2 ':3: "gone/1": no such RDMA device' \
		"${good}link gone/1 v2\nrule ::/0 v2\n"
	refuses 1 "$CASE_DIR/none: No such file" rdmacm roce restore "$CASE_DIR/none"
	is_as_saved
}

edited_file()
{
	restore_both
	rdmacm roce flush
	printf '%b' '\xef\xbb\xbf# mine\r\n\r\n RDMACM Roce format 1\r\nRULE\t2001:DB8:1::/48  By-Route\r\n' \
		'rule 0.0.0.0/0 default # the rest\rrule 192.0.2.0/24 V1\r\n' \
		'link rxe_cm0/1 by-route\r\nrule 192.0.2.128/25 v2' | rdmacm roce restore -
	is_as_saved
}

# at_boot TEXT [DEVICE]
# Run what the systemd unit runs at boot, with TEXT as roce.conf. With a DEVICE, run what udev does.
at_boot()
{
	mkdir -p /etc/rdma "$CASE_DIR/bin" "$CASE_DIR/libexec"
	cp "$SELFTESTS/../../../install/restore-rules" "$CASE_DIR/libexec"
	ln -sf "$(command -v rdmacm)" "$CASE_DIR/bin"
	printf '%b' "rdmacm roce format 1\n$1" >/etc/rdma/roce.conf
	bash "$CASE_DIR/libexec/restore-rules" "${@:2}"
}

boot_and_udev()
{
	local link='link rxe_cm0/1 v2\n' name device

	[ ! -e /etc/rdma/roce.conf ] || fail "this host has a roce.conf of its own"
	defer rm -f /etc/rdma/roce.conf
	restore_both
	for name in "" rxe_cm0; do
		device=(${name:+"$name"})
		refuses 1 ':3: "oops" is not a policy' at_boot "${link}link gone/1 oops" "${device[@]}"
		refuses 1 ':2: "v1" is not expected' at_boot 'link rxe_cm0/1 v2 v1' "${device[@]}"
		refuses 1 ':3: "rul" is neither' at_boot "${link}rul ::/0 v2" "${device[@]}"
		refuses 1 ':3: "::1/0" has bits set' at_boot "${link}rule ::1/0 v2" "${device[@]}"
		refuses 1 ':4: "::/0": the prefix has a rule' \
			at_boot "${link}rule ::/0 v2\nrule ::/0 v2" "${device[@]}"
		refuses 1 ':3: "rxe_cm0/1": the port is named twice' at_boot "$link$link" "${device[@]}"
		refuses 1 ':3: "rxe_cm0/2": the device has no such' \
			at_boot "${link}link rxe_cm0/2 v2" "${device[@]}"
		refuses 1 ':2: "rxe_cm0/1": the port lacks' at_boot 'link rxe_cm0/1 v1' "${device[@]}"
	done
	is_as_saved

	at_boot 'link gone/1 v1\nlink rxe_cm0/1 v2#fast\nrule ::/0 v1' rxe_cm0
	expect_eq "after udev" "$(rdmacm roce save)" "${ROCE_FORMAT_1/1 by-route/1 v2}"
	at_boot 'link gone/1 v1\nrule ::/0 v1'
	expect_eq "after a boot" "$(rdmacm roce save)" $'rdmacm roce format 1\nrule ::/0 v1'
}

many_rules()
{
	local i

	restore_both
	echo "rdmacm roce format 1" >"$CASE_DIR/file"
	for ((i = 0; i < 1024; i++)); do
		echo "rule 198.18.$((i / 256)).$((i % 256))/32 v2"
	done >>"$CASE_DIR/file"
	rdmacm roce restore "$CASE_DIR/file"
	rdmacm roce save | cmp - "$CASE_DIR/file"
	refuses 2 '"::/0": the limit is 1024 rules' rdmacm roce add ::/0 v2
	rdmacm roce replace 198.18.0.0 v1
	rdmacm proxy add ::/0 via 2001:db8::9
	echo "rule ::/0 v2" >>"$CASE_DIR/file"
	refuses 2 'file:1026: "::/0": the limit' rdmacm roce restore "$CASE_DIR/file"
}

permissions()
{
	local as_user=(setpriv --bounding-set -net_admin)

	restore_both
	refuses 2 CAP_NET_ADMIN "${as_user[@]}" rdmacm roce flush
	refuses 2 CAP_NET_ADMIN "${as_user[@]}" rdmacm roce set rxe_cm0/1 v2
	refuses 2 CAP_NET_ADMIN "${as_user[@]}" rdmacm proxy delete 198.51.100.7
	refuses 2 CAP_NET_ADMIN unshare --user --map-root-user rdmacm roce add ::/0 v2
	"${as_user[@]}" rdmacm route 192.0.2.200
	expect_eq "another namespace" \
		"$(unshare --user --map-root-user --net sh -c \
			'rdmacm roce add ::/0 v1; rdmacm roce save; rdmacm proxy; rdmacm gid')" \
		"rdmacm roce format 1"$'\n'"rule ::/0 v1"
	is_as_saved
}

odd_name()
{
	local name=$'a\e"\xff'

	modprobe 8021q
	ip link add link cm0 name "$name" up type vlan id 7
	defer ip link delete "$name"
	ip address add 198.51.100.1/24 dev "$name"
	wait_for 10 sh -c "rdmacm gid | grep -qF 'netdev a\\x1b\"\\xff'"
	rdmacm -j gid | python3 -m json.tool | grep -F 'a\\x1b\"\\xff'
}

begin_test
trace_failures
topo_single rxe
run_case "files of format 1 are read whole, and shown as text and JSON" shows
run_case "rxe has only v2" only_v2
run_case "route says why not, and sends nothing" routes
run_case "a bad word is named, and changes nothing" bad_words
run_case "a bad line is named, and changes nothing" bad_files
run_case "a file from another editor" edited_file
run_case "at boot and through udev, a file counts whole or not at all" boot_and_udev
run_case "1,024 rules" many_rules
run_case "changes need CAP_NET_ADMIN, and stay in their namespace" permissions
run_case "an interface's name is escaped" odd_name
end_test
