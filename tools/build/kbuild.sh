# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Functions that run kbuild without writing to the sources. Source common.sh first.

# plain_path NAME PATH
# Fail if the path has a character that kbuild cannot handle.
plain_path()
{
	[[ $2 != *[[:space:]:%\#\$\'\"]* ]] ||
		die "$1 ($2): kbuild cannot use a path with spaces, quotes or any of :%#\$"
}

# Check a headers folder and set kdir, kmakefile and release.
use_headers()
{
	local file common

	[ -d "$1" ] || die "KDIR=$1: no such folder; set KDIR to a kernel's headers"
	kdir=$(realpath "$1")
	plain_path KDIR "$kdir"
	for file in Makefile Module.symvers include/generated/utsrelease.h; do
		[ -e "$kdir/$file" ] ||
			die "KDIR=$1 has no $file: not the headers of a built kernel"
	done
	[[ -e $kdir/scripts/Makefile.build || -e $kdir/source/scripts/Makefile.build ]] ||
		die "KDIR=$1 has no build scripts: unpack linux-kbuild beside it"
	# shellcheck disable=SC2034 # for the caller
	release=$(cut -d'"' -f2 "$kdir/include/generated/utsrelease.h")

	# fetch-kernel adds this link to headers that need a newer compiler than the host's.
	[ ! -d "$kdir/.toolchain" ] || PATH=$(realpath "$kdir/.toolchain"):$PATH

	# Debian's Makefile only includes another, by a path that exists only if the package
	# is installed. Find that other Makefile, and use it directly.
	kmakefile=$kdir/Makefile
	common=$(sed -n 's|^include /usr/src/\([^/]*/Makefile\)$|\1|p' "$kmakefile")
	[ -n "$common" ] || return 0
	kmakefile=${kdir%/*}/$common
	[ -e "$kmakefile" ] || kmakefile=/usr/src/$common
	[ -e "$kmakefile" ] || die "KDIR=$1 needs ${common%/*} unpacked beside it"
}

# refuse CAUSES
# Fail, because of what is wrong with the kernel of use_headers. Each line is a cause.
refuse()
{
	die "rdma-cm does not support Linux $release: ${1//$'\n'/; }." \
		"Nothing is installed, and that kernel keeps its own modules."
}

# Empty a work folder that was built for other headers. Packaged files keep
# their old dates, so make would not notice an upgrade.
prepare_work()
{
	local stamp

	stamp=$(cksum "$kdir/Module.symvers" "$kdir/include/generated/autoconf.h"; echo "$TOP")
	[ "$stamp" != "$(cat "$1/.headers" 2>/dev/null)" ] || return 0
	rm -rf "$1"
	mkdir -p "$1"
	echo "$stamp" >"$1/.headers"
}

# mirror SOURCE WORK
# Before Linux 6.13, kbuild puts an external module's objects beside its
# sources. Give it a tree of links to them.
mirror()
{
	mkdir -p "$2"
	find "$2" -type l -delete
	cp -rsf "$1/." "$2"
}

# kbuild_targets WORK MAKE_ARGUMENT...
kbuild_targets()
{
	local work=$1 options=()

	shift
	[[ ${MAKEFLAGS-} == *-j* ]] || options+=("-j$(nproc)")
	# From Linux 6.13, Debian's Makefile also sets KBUILD_OUTPUT to its installed path.
	! grep -q ^KBUILD_OUTPUT= "$kdir/Makefile" || options+=(KBUILD_OUTPUT="$kdir")
	# BTF for our own modules is a convenience, not worth a failed build.
	command -v pahole >/dev/null || options+=(CONFIG_DEBUG_INFO_BTF_MODULES=)
	TMPDIR=$work "${MAKE:-make}" --no-print-directory -C "$kdir" -f "$kmakefile" \
		"${options[@]}" M="$work" "$@"
}

# kbuild WORK [MAKE_ARGUMENT]...
kbuild()
{
	kbuild_targets "$@" modules
}

# collect DEST WORK...
# Make DEST hold exactly the modules that were last built in the work folders.
collect()
{
	local dest=$1 work module
	local -A built

	shift
	mkdir -p "$dest"
	for work; do
		while read -r module; do
			module=${module%.*}.ko
			[[ $module == /* ]] || module=$work/$module
			built[${module##*/}]=1
			cmp -s "$module" "$dest/${module##*/}" || cp "$module" "$dest"
		done <"$work/modules.order"
	done
	for module in "$dest"/*.ko; do
		[ -n "${built[${module##*/}]-}" ] || rm -f "$module"
	done
}
