# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Functions that fetch the packages of a later Debian release and make their programs run
# on this one. Source common.sh and apt.sh first.

# use_backports CODENAME DIR
# Point the functions of apt.sh at that release and its backports, with the lists in DIR.
use_backports()
{
	use_suites "$2" "$HOST_ARCH" "$1" "$1-backports"
	APT_OPTIONS+=(-o APT::Default-Release="$1-backports")
}

# use_own_libraries ROOT FINAL_ROOT
# The programs under ROOT need a newer C library than the host's. Replace each with a
# script that runs it with the loader and libraries that were unpacked beside it. Unlike
# chroot, that needs neither root nor a namespace. ROOT will be renamed to FINAL_ROOT.
use_own_libraries()
{
	local libraries loader program magic

	libraries=usr/lib/$(uname -m)-linux-gnu
	loader=$2/$(cd "$1" && echo "$libraries"/ld-linux-*.so.?)
	libraries=$2/$libraries
	while IFS= read -r -d '' program; do
		IFS= read -r -d '' -n4 magic <"$1/$program" || true
		[ "$magic" = $'\x7fELF' ] || continue
		mv "$1/$program" "$1/$program.elf"
		cat >"$1/$program" <<-EOF
			#!/bin/sh
			exec '$loader' --library-path '$libraries' \\
			--argv0 "\$0" '$2/$program.elf' "\$@"
		EOF
		chmod +x "$1/$program"
	done < <(cd "$1" && find usr/{bin,libexec,lib/linux-kbuild-*} -type f -executable \
		! -name '*.so*' ! -name '*.elf' -print0)
}
