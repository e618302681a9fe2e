# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Functions that query apt and download packages. Source common.sh first.

command -v apt-get >/dev/null || die "this target needs Debian's apt-get"

APT_OPTIONS=()

as_root()
{
	if [ "$EUID" = 0 ]; then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		die "no sudo here; run this as root: $*"
	fi
}

# with_fresh_lists COMMAND...
# If the command fails, update apt's package lists and run it again. The lists may be
# absent, or may name versions that have left the archive.
with_fresh_lists()
{
	"$@" && return
	progress APT "updating the package lists, then trying again"
	# One unreachable source fails the update, but may not be the one we need.
	as_root apt-get -qq update >&2 || true
	"$@"
}

# packages_for PURPOSE...
# Print the packages that packages.txt lists for these purposes.
packages_for()
{
	local purpose

	for purpose; do
		awk -v purpose="$purpose" '
			$1 == purpose { for (i = 2; i <= NF; i++) print $i; found = 1 }
			END { exit !found }' "$TOOLS/packages.txt" ||
			die "packages.txt has no purpose '$purpose'"
	done
}

# Print every package that installing these would add or upgrade.
would_install()
{
	apt-get "${APT_OPTIONS[@]}" -s --no-install-recommends --no-upgrade install "$@" |
		awk '$1 == "Inst" { print $2 }'
}

# download DIR PACKAGE...
download()
{
	progress GET "${*:2}"
	# As root, apt would fetch as a user who cannot write to DIR.
	env -C "$1" apt-get "${APT_OPTIONS[@]}" -qq -o APT::Sandbox::User="$(id -un)" \
		download "${@:2}" >&2
}
