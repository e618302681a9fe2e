# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The memory cgroup of lib/c/cgroup.h.

readonly CGROUPS=/sys/fs/cgroup
readonly TEST_CGROUP=$CGROUPS/rdma_cm_test

mount_cgroups()
{
	! mountpoint -q $CGROUPS || return 0
	mount -t cgroup2 cgroup2 $CGROUPS
	defer umount $CGROUPS
	echo +memory >$CGROUPS/cgroup.subtree_control
}

# with_cgroup COMMAND...
# Each case needs a new cgroup, because memory that the last case freed is uncharged late.
with_cgroup()
{
	mkdir $TEST_CGROUP
	"$@"
	wait_for 10 rmdir $TEST_CGROUP
}
