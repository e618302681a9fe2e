# SPDX-License-Identifier: GPL-2.0
obj-$(CONFIG_INFINIBAND_CM_NG) += rdma_cm.o
GCOV_PROFILE := $(CONFIG_GCOV_PROFILE_RDMA_CM)

rdma_cm-y := abort.o address.o bind.o connect.o device.o event.o id.o listen.o main.o \
	     namespace.o options.o port.o port_space.o qp.o state.o timeout.o
rdma_cm-y += transport/handoff.o transport/ib.o transport/ib_negotiate.o transport/ib_req.o \
	     transport/ip_header.o transport/iwarp.o transport/iwarp_loopback.o \
	     transport/iwarp_wildcard.o transport/sidr.o transport/transport.o
rdma_cm-y += route/addr.o route/loopback.o route/neigh.o route/path.o route/path_query.o \
	     route/resolver.o route/roce_policy.o route/sa_cache.o route/sa_pacer.o \
	     route/source.o route/tos.o
rdma_cm-$(CM_WITH_IB_SERVICE) += route/service.o
rdma_cm-y += multicast/core.o multicast/ib.o multicast/roce.o
rdma_cm-y += cm_path/cm_path.o cm_path/proxy.o cm_path/redirect.o cm_path/resolver_id.o
rdma_cm-y += firewall/handshake.o firewall/netfilter.o firewall/route.o firewall/segment.o
rdma_cm-y += diag/diagnose.o diag/end.o diag/failure.o diag/id_count.o diag/id_info.o \
	     diag/journal.o diag/monitor.o diag/observer.o diag/stats.o diag/vrf.o
rdma_cm-y += netlink/connections.o netlink/dump.o netlink/family.o netlink/genl.o \
	     netlink/policy.o netlink/portmap.o netlink/route.o
# netlink/family.c explains why the generated table of multicast groups is not used.
CFLAGS_netlink/genl.o += -Wno-unused-const-variable
rdma_cm-$(CONFIG_INFINIBAND_ADDR_TRANS_CONFIGFS) += configfs.o
ifneq ($(KBUILD_EXTMOD),)
rdma_cm-y += ../compat/listing.o
endif
