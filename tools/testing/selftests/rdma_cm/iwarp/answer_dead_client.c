// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: answer_dead_client reject|accept ADDRESS
 *
 * Answers an iWARP request whose client has gone. The driver fails that call, and the
 * id must then be listed as failed.
 */
#include "conn.h"
#include "tcp.h"

int main(int argc, char **argv)
{
	/* An MPA Request of revision 1, with no private data. */
	static const char frame[20] = "MPA ID Req Frame\0\1\0";
	int tcp = socket(AF_INET, SOCK_STREAM, 0);
	struct rdma_cm_id *listener, *id;
	union addr addr;

	CHECK_EQ(argc, 3);
	listener = id_listening(RDMA_PS_TCP, addr_parse(argv[2], 0));
	addr = id_local(listener);
	CHECK_OK(connect(tcp, &addr.sa, addr_len(addr)));
	CHECK_OK(send(tcp, frame, sizeof(frame), 0));
	id = EXPECT_REQUEST(listener).id;
	id_add_qp(id);
	close_with_reset(tcp);
	/* No event says when siw has seen the reset. */
	sleep_ms(200);
	shell("rdmacm show state requested | grep -q .");

	if (!strcmp(argv[1], "reject"))
		CHECK_ERRNO(rdma_reject(id, NULL, 0), ECONNRESET);
	else
		CHECK_ERRNO(id_accept(id, 0), ECONNRESET);
	shell("rdmacm show >&2; rdmacm show state failed | grep -q .");
	CHECK_ERRNO(rdma_reject(id, NULL, 0), EINVAL);
	return 0;
}
