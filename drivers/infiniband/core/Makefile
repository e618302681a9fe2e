# SPDX-License-Identifier: GPL-2.0
include $(src)/compat/features.mk
include $(src)/compat/options.mk

obj-y += ib_cm/ iw_cm/ rdma_cm/ rdma_ucm/
