# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The host, and the architecture that $ARCH asks for. Source common.sh first.
#
#   HOST_ARCH, TARGET_ARCH   Debian's names: amd64 or arm64
#   CROSS                    "-arm64" if the two differ, as a suffix for folders; else empty
#   DEBIAN                   the codename of the host's Debian; empty on other distributions

debian_arch()
{
	case $1 in
	x86 | x86_64)	echo amd64 ;;
	aarch64)	echo arm64 ;;
	*)		echo "$1" ;;
	esac
}

debian_codename()
(
	ID='' VERSION_CODENAME=''
	# shellcheck source=/dev/null
	[ ! -r /etc/os-release ] || . /etc/os-release
	[ "$ID" != debian ] || echo "${VERSION_CODENAME:-sid}"
)

HOST_ARCH=$(debian_arch "$(uname -m)")
TARGET_ARCH=$(debian_arch "${ARCH:-$HOST_ARCH}")
DEBIAN=$(debian_codename)
CROSS=
if [ "$TARGET_ARCH" != "$HOST_ARCH" ]; then
	[ "$TARGET_ARCH" = arm64 ] || die "ARCH=$ARCH: cross builds are only for arm64"
	CROSS=-arm64
	: "${CROSS_COMPILE:=aarch64-linux-gnu-}"
fi
readonly HOST_ARCH TARGET_ARCH CROSS DEBIAN

# A cross compiler gets the target's libraries from the cache, so that the host's dpkg
# needs no second architecture.
fetch_sysroot()
{
	"$TOOLS/fetch-root" libc tools
}

# Print the command that compiles programs for the target.
target_cc()
{
	local root

	if [[ -z $CROSS || -n ${CC-} ]]; then
		echo "${CC:-cc}"
	elif [ -z "$DEBIAN" ]; then
		echo "${CROSS_COMPILE}gcc"
	else
		root=$(fetch_sysroot) || return
		echo "${CROSS_COMPILE}gcc --sysroot=$root"
	fi
}
