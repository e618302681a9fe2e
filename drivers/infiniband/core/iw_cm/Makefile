# SPDX-License-Identifier: GPL-2.0
obj-$(CONFIG_INFINIBAND_CM_NG) += iw_cm.o

iw_cm-y := calls.o events.o id.o main.o portmap.o portmap_netlink.o portmap_peers.o \
	   same_host.o state.o
