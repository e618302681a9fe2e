# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Where to install: checks of DESTDIR, PREFIX and SYSLIBDIR. Source common.sh first.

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
