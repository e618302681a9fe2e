// SPDX-License-Identifier: GPL-2.0
/* Run the shell command $BEFORE_CONNECT ahead of each rdma_connect(). */
#include <dlfcn.h>
#include <stdlib.h>
#include <rdma/rdma_cma.h>

int rdma_connect(struct rdma_cm_id *id, struct rdma_conn_param *param)
{
	typeof(rdma_connect) *real = dlsym(RTLD_NEXT, "rdma_connect");
	const char *command = getenv("BEFORE_CONNECT");

	if (!real || !command || system(command))
		abort();
	return real(id, param);
}
