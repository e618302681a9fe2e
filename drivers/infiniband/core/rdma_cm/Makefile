# SPDX-License-Identifier: GPL-2.0
obj-$(CONFIG_INFINIBAND_CM_NG) += rdma_cm.o

rdma_cm-y := address.o bind.o connect.o detour.o device.o events.o explain.o handoff.o ib.o \
	     ib_request.o id.o ip_header.o iwarp.o listen.o main.o multicast.o multicast_ib.o \
	     multicast_roce.o netlink.o netlink_gid.o netlink_outcome.o netlink_policy.o \
	     options.o path_cache.o path_query.o policy.o port.o proxy.o qp.o redirect.o \
	     resolve.o roce.o route.o sa_path.o scout.o sidr.o source.o state.o watch.o \
	     ../compat/listing.o
ifneq ($(CONFIG_CONFIGFS_FS),)
rdma_cm-y += configfs.o
endif
