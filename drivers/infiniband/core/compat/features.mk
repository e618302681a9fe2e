# SPDX-License-Identifier: GPL-2.0
# Features that no macro indicates are searched for in the kernel's headers.
cm-header-has = $(shell grep -qsw $(1) $(srctree)/include/$(2) && echo -D$(3))

subdir-ccflags-y += $(call cm-header-has,IB_ACCESS_FLUSH_GLOBAL,rdma/ib_verbs.h,CM_HAVE_FLUSH_ACCESS)
subdir-ccflags-y += $(call cm-header-has,'unsigned int num_prs',rdma/ib_sa.h,CM_HAVE_UNSIGNED_PATH_COUNT)
subdir-ccflags-y += $(call cm-header-has,MOD_RODATA,linux/module.h,CM_HAVE_MODULE_MEMORY)
subdir-ccflags-y += $(call cm-header-has,ib_device_get_netdev,rdma/ib_verbs.h,CM_HAVE_GET_NETDEV)
subdir-ccflags-y += $(call cm-header-has,sock_no_sendpage,net/sock.h,CM_HAVE_SENDPAGE)
subdir-ccflags-y += $(call cm-header-has,sk_net_refcnt_upgrade,net/sock.h,CM_HAVE_NET_REFCNT_UPGRADE)
subdir-ccflags-y += $(call cm-header-has,SOCK_CUSTOM_SOCKOPT,linux/net.h,CM_HAVE_CUSTOM_SOCKOPT)
subdir-ccflags-y += $(shell grep -sA1 '\*create_cq\>' $(srctree)/include/rdma/ib_verbs.h | \
			    grep -q uverbs_attr_bundle && echo -DCM_HAVE_CREATE_CQ_BUNDLE)
subdir-ccflags-y += $(call cm-header-has,get_unaligned,linux/unaligned.h,CM_HAVE_LINUX_UNALIGNED)
subdir-ccflags-y += $(call cm-header-has,proto_accept_arg,net/sock.h,CM_HAVE_ACCEPT_ARG)
subdir-ccflags-y += $(call cm-header-has,ipv6_pinfo_offset,net/sock.h,CM_HAVE_PINFO_OFFSET)
subdir-ccflags-y += $(call cm-header-has,owner,linux/inet_diag.h,CM_HAVE_DIAG_OWNER)
subdir-ccflags-y += $(call cm-header-has,sockaddr_unsized,linux/socket.h,CM_HAVE_UNSIZED_SOCKADDR)
subdir-ccflags-y += $(call cm-header-has,ipv6_stub,net/ipv6_stubs.h,CM_HAVE_IPV6_STUB)
subdir-ccflags-y += $(call cm-header-has,'u32 crc32c',linux/crc32.h,CM_HAVE_PLAIN_CRC32C)
subdir-ccflags-y += $(call cm-header-has,'inet_diag_bc_sk.const struct nlattr',linux/inet_diag.h,CM_HAVE_DIAG_BARE_FILTER)
subdir-ccflags-y += $(call cm-header-has,kmem_cache_charge,linux/slab.h,CM_HAVE_LATE_CHARGE)
subdir-ccflags-y += $(call cm-header-has,show_details,rdma/restrack.h,CM_HAVE_RESTRACK_DETAILS)
subdir-ccflags-y += $(call cm-header-has,WQ_PERCPU,linux/workqueue.h,CM_HAVE_WQ_PERCPU)
subdir-ccflags-y += $(call cm-header-has,hrtimer_setup,linux/hrtimer.h,CM_HAVE_HRTIMER_SETUP)
subdir-ccflags-y += $(call cm-header-has,'proc_handler.const struct ctl_table',linux/sysctl.h,CM_HAVE_CONST_CTL_TABLE)
subdir-ccflags-y += $(call cm-header-has,bhash_node,net/inet_hashtables.h,CM_HAVE_OWNERS_BY_ADDRESS)
subdir-ccflags-y += $(shell grep -sA1 '\*__inet_lookup_established\>' $(srctree)/include/net/inet_hashtables.h | \
			    grep -q inet_hashinfo && echo -DCM_HAVE_TCP_LOOKUP_TABLE)
# ib_core declares this function in a header that is not installed.
subdir-ccflags-y += $(shell grep -qsw rdma_restrack_begin_del $(objtree)/Module.symvers \
			    $(srctree)/drivers/infiniband/core/restrack.h && echo -DCM_HAVE_RESTRACK_BEGIN_DEL)
