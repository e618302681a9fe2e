# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The changes that both DKMS and "make install" make to lib/modules/RELEASE.
# Source common.sh first.

PATH=$PATH:/usr/sbin:/sbin

# check_conflicts TREE [OUR_FOLDER]
# Fail if something else already replaces one of the kernel's CM modules. depmod chooses
# between the copies of each module separately, so it could mix two stacks.
check_conflicts()
{
	local conflicts

	[ -d "$1" ] || return 0
	conflicts=$(find "$1/" -path "$1/kernel" -prune -o -path "${2-}" -prune -o -regextype egrep \
		-regex '.*/((ib|iw|rdma)[-_]cm|rdma[-_]ucm|sdp)\.ko(\.[a-z]+)?' -print | sort)
	[ -z "$conflicts" ] ||
		die "${conflicts%%$'\n'*} already replaces the kernel's module;" \
			"remove that package or installation first"
}

# add_consumer_files TREE SYMVERS
# Install the headers and symbol versions that an out-of-tree consumer builds against.
add_consumer_files()
{
	rm -rf "$1/rdma-cm"
	install -D -m644 "$2" "$1/rdma-cm/Module.symvers"
	install -D -m644 -t "$1/rdma-cm/include/rdma" "$TOP"/include/rdma/*.h
	install -D -m644 -t "$1/rdma-cm/include/uapi/rdma" "$TOP"/include/uapi/rdma/*.h
}

# is_in_use RELEASE
is_in_use()
{
	[[ $1 == "$(uname -r)" && (-d /sys/module/ib_cm || -d /sys/module/iw_cm) ]]
}

# load_whole_stack RELEASE
# Call this before the files change. If only the lower modules are loaded, load the rest now:
# one stack's rdma_cm and rdma_ucm do not load over the other's ib_cm and iw_cm, so they
# would be unavailable until the next boot.
load_whole_stack()
{
	! is_in_use "$1" || modprobe --use-blacklist rdma_ucm ||
		echo "warning: rdma_ucm did not load, and may not until the next boot" >&2
}

# Debian's initramfs contains nvme-rdma, and with it a copy of the connection manager.
rebuild_initramfs()
{
	local image command

	for image in /boot/{"initrd.img-$1","initramfs-$1.img","initrd-$1"}; do
		[ -e "$image" ] || continue
		if [[ $image == */initrd.img-* ]] && command -v update-initramfs >/dev/null; then
			command=(update-initramfs -u -k "$1")
		elif command -v dracut >/dev/null; then
			command=(dracut --quiet --force "$image" "$1")
		else
			echo "warning: $image may still have the other modules: rebuild it" >&2
			continue
		fi
		"${command[@]}" ||
			die "the initramfs still has the other modules: run ${command[*]}"
	done
}

# refresh_module_index RELEASE
# Call this after the files have changed.
refresh_module_index()
{
	depmod "$1" || return
	rebuild_initramfs "$1"
	! is_in_use "$1" ||
		echo "The RDMA modules that are loaded stay, with their connections, until the" \
			"next boot or until you unload them; see \"rdmacm status\"." \
			"Stop iwpmd or rdmapmd before you do."
}
