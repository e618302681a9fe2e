#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unmodified programs run over siw, and their ids are listed.
#
# guest: --timeout 280

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"
. "$SELFTESTS/lib/exchange.sh"
. "$SELFTESTS/lib/listing.sh"
. "$SELFTESTS/lib/programs.sh"

begin_test
topo_single siw
listing_cases
program_cases
end_test
