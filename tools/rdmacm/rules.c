// SPDX-License-Identifier: GPL-2.0
/* What the commands that change RoCE rules and proxies share. */
#include "rdmacm.h"

void put_prefix(struct request *request, struct words *words)
{
	struct address prefix = take_prefix(words);
	uint8_t len = prefix.prefix_len;

	request_mark_source(request, words->where, words->next[-1]);
	request_put(request, RDMA_CM_A_PREFIX, prefix.bytes, prefix.size);
	request_put(request, RDMA_CM_A_PREFIX_LEN, &len, sizeof(len));
}

/* @put, unless NULL, turns the command's words into attributes. */
int send_change(uint8_t command, bool replace, struct words *words,
		void (*put)(struct request *request, struct words *words))
{
	struct request *request = request_new(command, 0);

	if (replace)
		request_put(request, RDMA_CM_A_REPLACE, "", 0);
	if (put)
		put(request, words);
	take_end(words);
	request_run(request, NULL, NULL);
	return EXIT_OK;
}
