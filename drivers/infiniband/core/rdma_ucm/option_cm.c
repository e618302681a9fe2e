// SPDX-License-Identifier: GPL-2.0
/* The options of our own level. Each @value is a kernel copy, of a size that has been checked. */
#include <linux/nospec.h>
#include <rdma/rdma_cm_failure.h>
#include <rdma/rdma_cm_path.h>
#include <rdma/rdma_cm_roce.h>
#include <rdma/rdma_cm_timeout.h>

#include "ucm.h"

static int ucm_opt_roce_policy(struct ucm_id *id, void *value, size_t size)
{
	return rdma_set_roce_policy(id->cm_id, *(int *)value);
}

static int ucm_opt_cm_address(struct ucm_id *id, void *value, size_t size)
{
	if (size < sizeof(struct sockaddr) || size < rdma_addr_size(value))
		return ucm_fail_id(id, CM_REASON_BAD_ADDRESS_SIZE, -EINVAL);
	return rdma_set_cm_address(id->cm_id, value);
}

static int ucm_opt_cm_path(struct ucm_id *id, void *value, size_t size)
{
	struct sa_path_rec path = { .rec_type = SA_PATH_REC_TYPE_IB };

	ib_sa_unpack_path(value, &path);
	return rdma_set_cm_path(id->cm_id, &path);
}

static int ucm_opt_max_redirects(struct ucm_id *id, void *value, size_t size)
{
	return rdma_set_max_redirects(id->cm_id, *(int *)value);
}

static int ucm_opt_proxy_for(struct ucm_id *id, void *value, size_t size)
{
	if (size % sizeof(struct rdma_cm_endpoint))
		return ucm_fail_id(id, CM_REASON_OPTION_SIZE, -EINVAL);
	/* In the initial user namespace: ib_cm's listener is shared among all. */
	if (!capable(CAP_NET_ADMIN))
		return ucm_fail_id(id, CM_REASON_NEEDS_NET_ADMIN, -EPERM);
	return rdma_set_proxy_for(id->cm_id, value, size / sizeof(struct rdma_cm_endpoint));
}

static int ucm_opt_proxy_identity(struct ucm_id *id, void *value, size_t size)
{
	return rdma_set_proxy_identity(id->cm_id, value);
}

static int ucm_opt_redirect(struct ucm_id *id, void *value, size_t size)
{
	return rdma_redirect(id->cm_id, value);
}

static int ucm_opt_connect_timeout(struct ucm_id *id, void *value, size_t size)
{
	return rdma_set_connect_timeout(id->cm_id, *(int *)value);
}

static int ucm_opt_get_failure(struct ucm_id *id, void *value, size_t size)
{
	rdma_get_failure(id->cm_id, value);
	return 0;
}

static const struct {
	int (*set)(struct ucm_id *id, void *value, size_t size);
	size_t size;	/* 0 if @set checks it */
} ucm_cm_options[] = {
	[RDMA_OPTION_CM_ROCE_POLICY] = { ucm_opt_roce_policy, sizeof(int) },
	[RDMA_OPTION_CM_ADDRESS] = { ucm_opt_cm_address },
	[RDMA_OPTION_CM_PATH] = { ucm_opt_cm_path,
				  sizeof_field(struct ib_path_rec_data, path_rec) },
	[RDMA_OPTION_CM_MAX_REDIRECTS] = { ucm_opt_max_redirects, sizeof(int) },
	[RDMA_OPTION_CM_PROXY_FOR] = { ucm_opt_proxy_for },
	[RDMA_OPTION_CM_PROXY_IDENTITY] = { ucm_opt_proxy_identity,
					    sizeof(struct rdma_cm_identity) },
	[RDMA_OPTION_CM_REDIRECT] = { ucm_opt_redirect, sizeof(struct rdma_cm_redirect) },
	[RDMA_OPTION_CM_CONNECT_TIMEOUT] = { ucm_opt_connect_timeout, sizeof(int) },
	[RDMA_OPTION_CM_GET_FAILURE] = { ucm_opt_get_failure, sizeof(struct rdma_cm_failure) },
	[RDMA_OPTION_CM_HANDOFF] = { ucm_opt_handoff },
};

int ucm_set_cm_option(struct ucm_id *id, u32 name, void *value, size_t size)
{
	if (name >= ARRAY_SIZE(ucm_cm_options))
		return ucm_fail_id(id, CM_REASON_OPTION_UNKNOWN, -CM_ABI_NOT_IMPLEMENTED);
	name = array_index_nospec(name, ARRAY_SIZE(ucm_cm_options));
	if (!ucm_cm_options[name].set)
		return ucm_fail_id(id, CM_REASON_OPTION_UNKNOWN, -CM_ABI_NOT_IMPLEMENTED);
	if (ucm_cm_options[name].size && size != ucm_cm_options[name].size)
		return ucm_fail_id(id, CM_REASON_OPTION_SIZE, -EINVAL);
	return ucm_cm_options[name].set(id, value, size);
}
