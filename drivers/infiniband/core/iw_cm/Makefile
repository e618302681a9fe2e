# SPDX-License-Identifier: GPL-2.0
obj-$(CONFIG_INFINIBAND_CM_NG) += iw_cm.o
GCOV_PROFILE := $(CONFIG_GCOV_PROFILE_RDMA_CM)

iw_cm-y := calls.o event.o id.o keepalive.o main.o report.o same_host.o state.o
iw_cm-y += mpa/fence.o mpa/frame.o mpa/handoff.o mpa/negotiate.o mpa/owner.o mpa/startup.o \
	   mpa/state.o mpa/stream.o
iw_cm-y += portmap/mapping.o portmap/netlink.o portmap/queue.o portmap/remote_info.o \
	   portmap/service.o
