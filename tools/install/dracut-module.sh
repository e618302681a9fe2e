# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # dracut sets the variables
# Put both stacks, the loader that chooses between them and the saved settings into the initramfs.

# install_each KIND COMMAND...
install_each()
{
	local contents kind source target

	contents=$(/usr/libexec/rdma-cm/initramfs-contents "$kernel") || return
	while read -r kind source target; do
		[ "$kind" != "$1" ] || "${@:2}" "$source" ${target:+"$target"} || return
	done <<<"$contents"
}

installkernel()
{
	hostonly='' install_each module instmods
}

install()
{
	install_each file inst_simple && install_each program inst_binary
}
