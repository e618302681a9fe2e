# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Functions that fetch the packages of a later Debian release and make their programs run
# on this one. Source common.sh and apt.sh first.

find_mirror()
{
	# shellcheck disable=SC2016 # apt expands it
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sort -u | head -n1)
	[ -n "$mirror" ]
}

# use_backports CODENAME DIR
# Point the functions of apt.sh at that release and its backports, on the host's mirror.
# apt then assumes that nothing is installed, keeps its lists in DIR and needs no root.
use_backports()
{
	local keyring=/usr/share/keyrings/debian-archive-keyring.gpg mirror suite

	with_fresh_lists find_mirror || die "apt's sources name no mirror of Debian"
	mkdir -p "$2"/{lists/partial,none}
	: >"$2/status"
	for suite in "$1" "$1-backports"; do
		echo "deb [arch=amd64 signed-by=$keyring] $mirror $suite main"
	done >"$2/sources.list"
	cat >"$2/apt.conf" <<-EOF
		Dir::Cache "$2";
		Dir::State "$2";
		Dir::State::Status "$2/status";
		Dir::Etc::SourceList "$2/sources.list";
		Dir::Etc::SourceParts "$2/none";
		Dir::Etc::Preferences "$2/preferences";
		Dir::Etc::PreferencesParts "$2/none";
		APT::Sandbox::User "$(id -un)";
		APT::Default-Release "$1-backports";
		#clear APT::Update;
	EOF
	APT_OPTIONS=(-c "$2/apt.conf")
	progress APT "reading the package lists of $1-backports"
	apt-get "${APT_OPTIONS[@]}" -qq --error-on=any update >&2 ||
		die "cannot read $1-backports at $mirror"
}

# use_own_libraries ROOT FINAL_ROOT
# The programs under ROOT need a newer C library than the host's. Replace each with a
# script that runs it with the loader and libraries that were unpacked beside it. Unlike
# chroot, that needs neither root nor a namespace. ROOT will be renamed to FINAL_ROOT.
use_own_libraries()
{
	local libraries=$2/usr/lib/x86_64-linux-gnu program magic

	while IFS= read -r -d '' program; do
		IFS= read -r -d '' -n4 magic <"$1/$program" || true
		[ "$magic" = $'\x7fELF' ] || continue
		mv "$1/$program" "$1/$program.elf"
		cat >"$1/$program" <<-EOF
			#!/bin/sh
			exec '$libraries/ld-linux-x86-64.so.2' --library-path '$libraries' \\
			--argv0 "\$0" '$2/$program.elf' "\$@"
		EOF
		chmod +x "$1/$program"
	done < <(cd "$1" && find usr/{bin,libexec,lib/linux-kbuild-*} -type f -executable \
		! -name '*.so*' ! -name '*.elf' -print0)
}
