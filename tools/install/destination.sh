# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Installing files, and the checks of DESTDIR, PREFIX and SYSLIBDIR. Source common.sh first.

umask 022

: "${DESTDIR=}" "${PREFIX=/usr/local}"
: "${SYSLIBDIR:=${PREFIX%/}/lib}"

# These paths go into systemd units and udev rules, which each quote differently, so allow only
# characters that need no quoting.
for name in PREFIX SYSLIBDIR; do
	[[ ${!name} =~ ^/[[:alnum:]/._+-]*$ ]] ||
		die "$name=${!name}: give an absolute path of letters, digits and ._+-"
done
PREFIX=${PREFIX%/}
[ -z "$DESTDIR" ] || DESTDIR=$(realpath -m -- "$DESTDIR")
DESTDIR=${DESTDIR%/}

# check_writable FOLDER
# Fail unless FOLDER is writable or, if it does not exist yet, can be created.
check_writable()
{
	local folder=$1

	until [ -e "${folder:-/}" ]; do
		folder=${folder%/*}
	done
	[ -d "${folder:=/}" ] || die "$folder is not a folder"
	[ -w "$folder" ] || die "cannot write to $folder: run this as root, or set DESTDIR"
}

# These three take a mode, or "template" or "link", the source and the destination.
check_file()
{
	check_writable "$DESTDIR${3%/*}"
}

install_file()
{
	progress INSTALL "$DESTDIR$3"
	mkdir -p "$DESTDIR${3%/*}"
	case $1 in
	link)
		ln -sfn "$2" "$DESTDIR$3" ;;
	template)
		sed -e "s|@PREFIX@|$PREFIX|g" -e "s|=rdmapmd --|=$PREFIX/sbin/rdmapmd --|" "$2" |
			install -m644 /dev/stdin "$DESTDIR$3" ;;
	*)
		install -m"$1" "$2" "$DESTDIR$3" ;;
	esac
}

remove_file()
{
	[[ -e $DESTDIR$3 || -L $DESTDIR$3 ]] || return 0
	check_file "$@"
	progress REMOVE "$DESTDIR$3"
	rm "$DESTDIR$3"
}

remove_empty_folders()
{
	local folder

	for folder; do
		[ ! -d "$DESTDIR$folder" ] || rmdir --ignore-fail-on-non-empty "$DESTDIR$folder"
	done
}
