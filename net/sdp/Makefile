# SPDX-License-Identifier: GPL-2.0
include $(src)/../../drivers/infiniband/core/compat/features.mk

obj-$(CONFIG_SDP) += sdp.o
GCOV_PROFILE := $(CONFIG_GCOV_PROFILE_RDMA_CM)

ccflags-y += -I$(src)/.. -I$(src)/../../drivers/infiniband/core

sdp-y := address.o buffer.o calls.o cm.o connect.o credit.o delivery.o diag.o firewall.o input.o \
	 link.o listen.o main.o message.o namespace.o output.o port.o progress.o quota.o \
	 recvmsg.o resize.o resources.o sendmsg.o sock.o sockopt.o state.o timer.o zcopy_sink.o \
	 zcopy_source.o
sdp-y += hybrid/calls.o hybrid/connect.o hybrid/listen.o hybrid/options.o hybrid/sock.o
sdp-y += iwarp/connect.o iwarp/owner.o iwarp/tcp.o iwarp/tcp_listener.o
