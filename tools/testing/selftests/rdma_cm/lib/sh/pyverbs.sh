# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# rdma-core's own tests of librdmacm. Source nfs.sh first.
#
# needs: /usr/share/doc/rdma-core/tests

readonly PYVERBS_TESTS=/usr/share/doc/rdma-core/tests

# The tests skip a device unless sysfs has device/net for it, as for a PCI card.
show_netdev_in_sysfs()
{
	local class=/sys/class/infiniband real

	real=$(realpath "$class/$RDMA_DEV")
	mkdir -p "$CASE_DIR/class/$RDMA_DEV/device/net/$NETDEV"
	find "$real" -mindepth 1 -maxdepth 1 ! -name device \
		-exec ln -s -t "$CASE_DIR/class/$RDMA_DEV" {} +
	defer_mount --bind "$CASE_DIR/class" $class
}

# test_rdmacm [NAME]...
# Run these tests of test_rdmacm.py, or all. None may be skipped.
test_rdmacm()
{
	local names=("${@/#/test_rdmacm.CMTestCase.test_rdmacm_}") expected=$#
	local options=(-v --dev "$RDMA_DEV")

	mkdir "$CASE_DIR/tests"
	cd "$CASE_DIR/tests" || return
	find $PYVERBS_TESTS -type f \( ! -name 'test_*' -o -name 'test_rdmacm.py*' \) \
		-exec cp -t . {} +
	gunzip ./*.gz
	[ $# != 0 ] || expected=$(grep -c 'def test_' test_rdmacm.py)

	# Without --gid, the tests mistake siw's only GID for an empty entry.
	[ "$DRIVER" != siw ] || options+=(--gid 0)
	show_netdev_in_sysfs
	python3 -B run_tests.py "${options[@]}" "${names[@]}" 2>&1 | tee output
	grep -q "^Ran $expected tests " output || fail "it did not run $expected tests"
	expect_eq "the verdict" "$(tail -n 1 output)" OK
}
