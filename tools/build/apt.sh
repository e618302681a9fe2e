# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Functions that query apt and download packages. Source common.sh first.

# shellcheck source=tools/build/arch.sh
. "$TOOLS/arch.sh"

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
	[ -n "$DEBIAN" ] || die "this target downloads Debian's packages, and needs Debian 12 or 13"
	"$@" && return
	progress APT "updating the package lists, then trying again"
	# One unreachable source fails the update, but may not be the one we need.
	as_root apt-get -qq update >&2 || true
	"$@"
}

# packages_for PURPOSE...
# Print the packages that packages.txt lists for these purposes, on this host and for $ARCH.
packages_for()
{
	local purpose conditions="$TARGET_ARCH|${DEBIAN:-other}${CROSS:+|cross}"

	for purpose; do
		awk -v purpose="^$purpose(:($conditions))?\$" '
			$1 ~ purpose { for (i = 2; i <= NF; i++) print $i; found = 1 }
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

# mirror_of LABEL
# Print where the host gets Debian, or Debian-Security, from.
mirror_of()
{
	# shellcheck disable=SC2016 # apt expands it
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sort -u | sed -n 1p | grep .
}

# use_suites DIR ARCH SUITE...
# Point the functions above at these suites on the host's mirrors, with ARCH as the main
# architecture. apt then assumes that nothing is installed, keeps its lists in DIR and
# needs no root. A suite of security updates is left out if the host takes none.
use_suites()
{
	local keyring=/usr/share/keyrings/debian-archive-keyring.gpg dir=$1 arch=$2
	local main mirror suite arches=$HOST_ARCH${CROSS:+,$TARGET_ARCH}

	shift 2
	main=$(with_fresh_lists mirror_of Debian) || die "apt's sources name no mirror of Debian"
	mkdir -p "$dir"/{lists/partial,none}
	: >"$dir/status"
	for suite; do
		mirror=$main
		[[ $suite != *-security ]] || mirror=$(mirror_of Debian-Security) || continue
		echo "deb [signed-by=$keyring] $mirror $suite main"
	done >"$dir/sources.list"
	cat >"$dir/apt.conf" <<-EOF
		Dir::Cache "$dir";
		Dir::State "$dir";
		Dir::State::Status "$dir/status";
		Dir::Etc::SourceList "$dir/sources.list";
		Dir::Etc::SourceParts "$dir/none";
		Dir::Etc::Preferences "$dir/preferences";
		Dir::Etc::PreferencesParts "$dir/none";
		Dir::Cache::pkgcache "pkgcache.bin";
		APT::Architecture "$arch";
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
		#clear APT::Architectures;
		#clear APT::Default-Release;
		#clear APT::Update;
	EOF
	APT_OPTIONS=(-c "$dir/apt.conf" -o APT::Architectures="$arches")
	progress APT "reading the package lists of $* for $TARGET_ARCH"
	apt-get "${APT_OPTIONS[@]}" -qq --error-on=any update >&2 || die "cannot read $* at $main"
}

# use_release CODENAME
# Point the functions above at that release of Debian, for $ARCH. The caller locks the cache.
use_release()
{
	[[ $1 != "$DEBIAN" || -n $CROSS ]] || return 0
	use_suites "$CACHE/apt-$1$CROSS" "$TARGET_ARCH" "$1" "$1-security"
}
