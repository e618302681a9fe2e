#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# iw_cm under a scripted driver (kmod/), which raises its events in the orders
# of cxgb4, irdma and qedr.
#
# needs: scripted_rnic.ko
# guest: --timeout 100

. "$(dirname "$0")/../lib.sh"

begin_test
add_netdev cm0 type dummy
add_address cm0 192.0.2.1 2001:db8::1
modprobe scripted_rnic netdev=cm0 address=192.0.2.1
defer unload scripted_rnic
run_tap "scripted driver" cat /proc/scripted_rnic
end_test
