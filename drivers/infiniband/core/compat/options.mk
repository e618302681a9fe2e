# SPDX-License-Identifier: GPL-2.0
# The parts of the interface that only some kernels declare. Each is a build option, which is "y"
# in the modules' Makefiles and a macro in their sources. Include features.mk first.
cm-declares = $(call cm-feature,OPTION,$(1),$(2))
cm-ucm-declares = $(call cm-declares,uapi/rdma/rdma_user_cm.h,RDMA_USER_CM_$(1))

# All are new in 6.18.
export CM_WITH_IB_SERVICE := $(and $(call cm-declares,rdma/rdma_cm.h,rdma_resolve_ib_service),\
				   $(call cm-declares,rdma/ib_sa.h,ib_sa_service_rec_get),y)
export CM_WITH_SERVICE_COMMAND := $(and $(call cm-ucm-declares,CMD_RESOLVE_IB_SERVICE),\
					$(CM_WITH_IB_SERVICE))
export CM_WITH_SERVICE_QUERY := $(and $(call cm-ucm-declares,QUERY_IB_SERVICE),\
				      $(CM_WITH_IB_SERVICE))
export CM_WITH_USER_EVENTS := $(and $(call cm-ucm-declares,CMD_WRITE_CM_EVENT),y)

cm-options := IB_SERVICE SERVICE_COMMAND SERVICE_QUERY USER_EVENTS
subdir-ccflags-y += $(foreach name,$(cm-options:%=CM_WITH_%),$(if $($(name)),-D$(name)))
