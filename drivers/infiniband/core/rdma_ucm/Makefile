# SPDX-License-Identifier: GPL-2.0
obj-$(CONFIG_INFINIBAND_USER_ACCESS) += rdma_ucm.o
GCOV_PROFILE := $(CONFIG_GCOV_PROFILE_RDMA_CM)

rdma_ucm-y := connect.o event.o file.o id.o main.o multicast.o option.o query.o user.o
