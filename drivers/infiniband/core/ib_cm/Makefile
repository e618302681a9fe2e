# SPDX-License-Identifier: GPL-2.0
obj-$(CONFIG_INFINIBAND_CM_NG) += ib_cm.o
GCOV_PROFILE := $(CONFIG_GCOV_PROFILE_RDMA_CM)

ib_cm-y := ah_cache.o apm.o backoff.o bundle.o bundle_qp.o calls.o channel.o codec.o device.o \
	   event.o fair_queue.o hash.o hello.o id.o keepalive.o lid_change.o listen.o main.o \
	   negotiate.o next_hop.o path.o peer.o probe.o qp_attr.o reply_path.o retransmit.o \
	   rtt.o rx.o rx_msg.o rx_req.o stale.o state.o stats.o step.o timer.o tx.o tx_check.o \
	   tx_hold.o tx_req.o window.o
ib_cm-y += $(addprefix ../gid_table/,device.o hints.o lookup.o walk.o)
ib_cm-y += own_request.o
