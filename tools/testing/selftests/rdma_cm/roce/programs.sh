#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unmodified programs run over rxe, and their ids are listed.
#
# needs: rdma_rxe.ko
# guest: --timeout 280

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/cm_endpoint.sh"
. "$SELFTESTS/lib/sh/listing.sh"
. "$SELFTESTS/lib/sh/programs.sh"

begin_test
topo_single rxe
listing_cases
program_cases
program_case rping -q
program_case udaddy
end_test
