#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# NFS/RDMA carries a file intact over rxe.
#
# needs: rdma_rxe.ko
# guest: --timeout 200

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/nfs.sh"

begin_test
nfs_cases rxe
end_test
