#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kernel's storage protocols and rdma-core's tests, unmodified, on siw.
#
# needs: siw.ko
# guest: --timeout 280

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/nfs.sh"
. "$SELFTESTS/lib/sh/pyverbs.sh"
. "$SELFTESTS/lib/sh/recovery.sh"
. "$SELFTESTS/lib/sh/storage.sh"

begin_test
use_configfs
topo_single siw
run_case "9p fails to mount from a closed port" refuses_9p
# rdma-core's other tests need datagrams or InfiniBand's QP attributes.
run_case "rdma-core's test_rdmacm.py, as far as it applies to iWARP" \
	test_rdmacm sync_traffic async_reject_traffic async_read async_write
storage_case NVMe-oF nvme "$ADDR6"
storage_case NFS nfs "$ADDR4"
storage_case iSER iser "$ADDR4"
storage_case SRP srp "$ADDR6"
end_test
