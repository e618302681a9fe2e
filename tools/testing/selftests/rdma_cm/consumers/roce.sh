#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kernel's storage protocols and rdma-core's tests, unmodified, on rxe.
#
# needs: rdma_rxe.ko
# guest: --timeout 280

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/nfs.sh"
. "$SELFTESTS/lib/sh/pyverbs.sh"
. "$SELFTESTS/lib/sh/recovery.sh"
. "$SELFTESTS/lib/sh/storage.sh"

begin_test
use_configfs
topo_single rxe
run_case "9p fails to mount from a closed port" refuses_9p
run_case "rdma-core's test_rdmacm.py" test_rdmacm
storage_case NVMe-oF nvme "$ADDR4"
storage_case SRP srp "$ADDR4"
storage_case NFS nfs "$ADDR6"
storage_case iSER iser "$ADDR4"
end_test
