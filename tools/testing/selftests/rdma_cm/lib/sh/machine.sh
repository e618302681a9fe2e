# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Running commands in the small Debian that "make package-tests" makes.

readonly MACHINE=${RDMA_CM_BUILD-}/package/machine COMPILED=/srv/compiled

inside()
{
	env -i HOME=/root PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin \
		unshare --root="$MACHINE" "$@"
}

# Mount the machine's modules over the guest's, so that the kernel loads what is installed there.
use_machine_modules()
{
	local folder

	[[ -e /run/job && -d $MACHINE$COMPILED ]] ||
		fail "this test is for a guest only, after 'make package-tests'"
	mount --bind "$MACHINE" "$MACHINE"
	for folder in dev proc sys; do
		mount --bind /$folder "$MACHINE/$folder"
	done
	mount --bind "$MACHINE/usr/lib/modules" /usr/lib/modules
}
