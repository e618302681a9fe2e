# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Paths, messages and locking for all build scripts.

set -euo pipefail

TOP=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
# shellcheck disable=SC2034 # for the scripts that source this file
readonly TOP TOOLS=$TOP/tools/build CACHE=${XDG_CACHE_HOME:-~/.cache}/rdma-cm

# Print a line in kbuild's format. It goes to stderr, since some scripts print a result on stdout.
progress()
{
	printf '  %-7s %s\n' "$1" "${*:2}" >&2
}

die()
{
	echo "error: $*" >&2
	exit 1
}

# Create a folder and lock it against other builds until this script ends.
lock_dir()
{
	local fd

	mkdir -p "$1" || die "cannot create $1"
	exec {fd}<"$1"
	flock "$fd"
}
