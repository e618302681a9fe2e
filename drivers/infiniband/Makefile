# SPDX-License-Identifier: GPL-2.0
obj-y += core/
obj-$(CONFIG_INFINIBAND_HCASIM) += sw/hcasim/
