# SPDX-License-Identifier: GPL-2.0
# Features that no macro indicates are searched for in the kernel's headers.
#
# Each test looks at the very declaration that its macro stands for, because a distribution may
# backport any one change without its neighbours. The comments give the mainline version.

# $(call cm-feature,NAME,HEADER,PATTERN) defines CM_HAVE_NAME if the pattern matches whole words.
# A match may span lines, so "function[^;]*word" searches one prototype.
cm-feature = $(shell grep -qswz '$(strip $(3))' $(srctree)/include/$(2) && echo -DCM_HAVE_$(1))

# New in 6.2
cm-features := $(call cm-feature,FLUSH_ACCESS,rdma/ib_verbs.h,IB_ACCESS_FLUSH_GLOBAL)
cm-features += $(call cm-feature,CUSTOM_SOCKOPT,linux/net.h,SOCK_CUSTOM_SOCKOPT)
cm-features += $(call cm-feature,KERNEL_SOCKET_TRACKER,net/net_namespace.h,__netns_tracker_free)
cm-features += $(call cm-feature,TIMER_DELETE,linux/timer.h,timer_delete_sync)
# 6.3
cm-features += $(call cm-feature,UNSIGNED_PATH_COUNT,rdma/ib_sa.h,unsigned int num_prs)
# 6.4
cm-features += $(call cm-feature,MODULE_MEMORY,linux/module.h,MOD_RODATA)
# 6.5
cm-features += $(call cm-feature,COPY_SPLICE_READ,linux/fs.h,ssize_t copy_splice_read)
cm-features += $(call cm-feature,SPLICE_EOF,linux/net.h,splice_eof)
# 6.6
cm-features += $(call cm-feature,PINFO_OFFSET,net/sock.h,ipv6_pinfo_offset)
# 6.8
cm-features += $(call cm-feature,OWNERS_BY_ADDRESS,net/inet_hashtables.h,bhash_node)
# 6.9
cm-features += $(call cm-feature,DIAG_OWNER,linux/inet_diag.h,struct module[^;]*owner)
# 6.10
cm-features += $(call cm-feature,ACCEPT_ARG,linux/net.h,accept[^;]*proto_accept_arg)
cm-features += $(call cm-feature,RESTRACK_DETAILS,rdma/restrack.h,rdma_restrack_count[^;]*bool)
# 6.11
cm-features += $(call cm-feature,CONST_CTL_TABLE,linux/sysctl.h,proc_handler.const struct ctl_table)
# 6.12
cm-features += $(call cm-feature,GET_NETDEV,rdma/ib_verbs.h,ib_device_get_netdev)
cm-features += $(call cm-feature,LATE_CHARGE,linux/slab.h,kmem_cache_charge)
cm-features += $(call cm-feature,LINUX_UNALIGNED,linux/unaligned.h,get_unaligned)
# 6.13
cm-features += $(call cm-feature,HRTIMER_SETUP,linux/hrtimer.h,hrtimer_setup)
# 6.14
cm-features += $(call cm-feature,NET_REFCNT_UPGRADE,net/sock.h,sk_net_refcnt_upgrade)
# 6.15
cm-features += $(call cm-feature,PLAIN_CRC32C,linux/crc32.h,u32 crc32c)
# 6.17
cm-features += $(call cm-feature,WQ_PERCPU,linux/workqueue.h,WQ_PERCPU)
# 6.19
cm-features += $(call cm-feature,UNSIZED_SOCKADDR,linux/net.h,kernel_bind[^;]*sockaddr_unsized)

# Gone in 6.5
cm-features += $(call cm-feature,SENDPAGE,net/sock.h,sock_no_sendpage)
# Gone in 6.18
cm-features += $(call cm-feature,DIAG_BARE_FILTER,linux/inet_diag.h,\
		      inet_diag_bc_sk.const struct nlattr)
cm-features += $(call cm-feature,TCP_LOOKUP_TABLE,net/inet_hashtables.h,\
		      sock .__inet_lookup_established[^;]*inet_hashinfo)
# Gone in 7.1
cm-features += $(call cm-feature,IPV6_STUB,net/ipv6_stubs.h,ipv6_dst_lookup_flow)
cm-features += $(call cm-feature,NEIGH_LOOKUP_STUB,net/ndisc.h,__ipv6_neigh_lookup_noref_stub)

# ib_core declares this function in a header that is not installed.
cm-features += $(shell grep -qsw rdma_restrack_begin_del $(objtree)/Module.symvers \
		       $(srctree)/drivers/infiniband/core/restrack.h && \
		       echo -DCM_HAVE_RESTRACK_BEGIN_DEL)

# No header shows this. Waiting for that tasklet is harmless where its removal is backported.
cm-features += $(if $(filter 6.1 6.2 6.3 6.4,$(VERSION).$(PATCHLEVEL)),-DCM_RXE_CQ_TASKLET)

subdir-ccflags-y += $(cm-features)
