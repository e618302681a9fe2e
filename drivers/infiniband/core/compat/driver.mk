# SPDX-License-Identifier: GPL-2.0
# The features that only driver.h needs. Include features.mk first.

# New in 6.4
subdir-ccflags-y += $(call cm-feature,LINUX_HEX,linux/hex.h,hex2bin)
# 6.11
subdir-ccflags-y += $(call cm-feature,CREATE_CQ_BUNDLE,rdma/ib_verbs.h,\
			   [*]create_cq[^_;][^;]*uverbs_attr_bundle)
# 6.17
subdir-ccflags-y += $(call cm-feature,DMA_HANDLES,rdma/ib_verbs.h,[*]reg_user_mr[^_;][^;]*ib_dmah)
# 7.2
subdir-ccflags-y += $(call cm-feature,UMEM_GET_VA,rdma/ib_umem.h,ib_umem_get_va)
