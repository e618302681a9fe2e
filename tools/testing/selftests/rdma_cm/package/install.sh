#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Installing and going back under a live NFS mount: from the packages, and from a clone.
#
# The commands run in a small Debian that has no checkout, which "make package-tests"
# makes. That also does the compiling, with the same commands, and its modules are
# copied in here where the compiler would run.
#
# needs: rdma_rxe.ko rdmacm
# long guest: --modules stock --memory 2048 --timeout 600

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/nfs.sh"
. "$SELFTESTS/lib/sh/machine.sh"

readonly CLONE=/root/rdma-cm
CASE_TIMEOUT=200

# reload ours|stock [BUILD]
# Our modules are recognised by the build ids of BUILD's files.
reload()
{
	unload_modules
	MODULES=$1 MODULE_DIR=$MACHINE$COMPILED/${2-}/modules load_modules
}

# expect_status RDMACM LOADED INSTALLED
expect_status()
{
	local status module

	status=$(inside "$1" -j status)
	status=${status//[[:space:]]/}
	echo "$status"
	for module in "${CM_MODULES[@]}"; do
		[[ $status == *"\"name\":\"$module\",\"loaded\":\"$2\",\"installed\":\"$3\""* ]] ||
			fail "$module is not loaded $2, installed $3"
	done
	[[ $status =~ \"name\":\"rdma_cm\"[^}]*\"holders\":[^]]*\"rpcrdma\" ]]
}

mount_nfs()
{
	topo_single rxe
	nfs_serve
	nfs_case 4.2 "$ADDR4"
}

# under_mount COMMAND...
# NFS would reconnect by itself, so the ids and their QPs must be the very same.
under_mount()
{
	local before

	mount_nfs
	before=$(cm_ids)
	# Unload rdma_ucm. Whatever is installed next, the modules that are still loaded
	# must get the rdma_ucm of their own stack.
	rmmod rdma_ucm
	"$@"
	nfs_round_trip
	expect_eq "the connections" "$(cm_ids)" "$before"
}

install_packages()
{
	echo "MAKE[0]='cp -r $COMPILED/dkms build'" >"$MACHINE/etc/dkms/rdma-cm.conf"
	under_mount inside bash -c 'dpkg --install /srv/deb/rdma-cm-{dkms,tools}_*.deb'
	expect_status rdmacm stock ours
}

remove_packages()
{
	reload ours dkms
	under_mount inside dpkg --purge rdma-cm-dkms rdma-cm-tools
	refute test -e "$MACHINE/usr/bin/rdmacm"
	expect_status "$COMPILED"/clone/tools/rdmacm ours stock
}

install_clone()
{
	reload stock
	inside git -c safe.directory='*' clone -q file:///srv/rdma-cm.git "$CLONE"
	inside cp -r "$COMPILED"/clone "$CLONE"/build
	under_mount inside make -C "$CLONE" --old-file=modules install
	expect_status rdmacm stock ours
}

uninstall_clone()
{
	reload ours clone
	under_mount inside make -C "$CLONE" uninstall
	refute test -e "$MACHINE/usr/local/bin/rdmacm"
	expect_status "$COMPILED"/clone/tools/rdmacm ours stock
}

mount_over_stock()
{
	reload stock
	mount_nfs
}

# Start the machine's own systemd as far as sysinit.target, without the units that only cost time.
boot_machine()
{
	local masked=(ldconfig systemd-{udev-trigger,hwdb-update,journal-catalog-update})

	masked+=(systemd-{firstboot,sysusers,tmpfiles-setup,tmpfiles-setup-dev})
	masked=("${masked[@]/%/.service}")
	spawn env -i container=test unshare --pid --kill-child --mount-proc --root="$MACHINE" \
		/lib/systemd/systemd --unit=sysinit.target "${masked[@]/#/systemd.mask=}"
	wait_for 100 has_booted $!
}

# has_booted PARENT_OF_SYSTEMD
has_booted()
{
	pause 1
	nsenter --target "$(pgrep -P "$1")" --mount --pid --root \
		systemctl --quiet is-active sysinit.target
}

is_as_saved()
{
	[ "$(inside rdmacm "$1" save)" = "$(<"$MACHINE/etc/rdma/$1.conf")" ]
}

rules_come_back()
{
	local object

	reload ours dkms
	topo_single rxe
	inside rdmacm roce set "$RDMA_DEV/1" v2
	inside rdmacm roce add 198.51.100.0/24 v2
	inside rdmacm proxy add 203.0.113.7 via 192.0.2.9
	inside rdmacm timeout set 7s
	for object in roce proxy timeout; do
		inside rdmacm "$object" save | tee "$MACHINE/etc/rdma/$object.conf"
	done
	topo_clear
	unload_modules

	boot_machine
	is_as_saved proxy
	is_as_saved timeout
	expect_eq "RoCE without the device" "$(inside rdmacm roce save)" \
		"$(grep -v ^link "$MACHINE/etc/rdma/roce.conf")"
	refute is_as_saved roce
	topo_single rxe
	wait_for 30 is_as_saved roce
}

use_machine_modules
begin_test
run_case "installing the packages keeps a mount over stock" install_packages
run_case "saved rules come back at boot, a port's when it appears" rules_come_back
run_case "removing them keeps a mount over ours" remove_packages
run_case "make install in a clone keeps a mount over stock" install_clone
run_case "make uninstall keeps a mount over ours" uninstall_clone
run_case "stock carries NFS again" mount_over_stock
end_test
