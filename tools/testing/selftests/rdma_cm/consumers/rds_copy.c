// SPDX-License-Identifier: GPL-2.0
/*
 * Copy a file over RDS's RDMA transport.
 *
 * The receiver creates its file once it can receive, and exits at the end of the
 * data. The sender stays until it is killed: closing its socket would discard
 * the messages that are still on their way.
 */
#include <fcntl.h>
#include <linux/rds.h>

#include "addr.h"
#include "check.h"

#define RDS_TEST_PORT	4000
#define MESSAGE_LEN	(32 * 1024)

static char message[MESSAGE_LEN];

static int open_socket(union addr local)
{
	int fd = socket(AF_RDS, SOCK_SEQPACKET, 0);
	int transport = RDS_TRANS_IB;

	CHECK(fd >= 0);
	CHECK_OK(setsockopt(fd, SOL_RDS, SO_RDS_TRANSPORT, &transport, sizeof(transport)));
	CHECK_OK(bind(fd, &local.sa, addr_len(local)));
	return fd;
}

/* An empty message marks the end. */
static void send_file(int fd, const char *path)
{
	int file = open(path, O_RDONLY);
	ssize_t len;

	CHECK(file >= 0);
	do {
		len = read(file, message, sizeof(message));
		CHECK(len >= 0);
		CHECK_EQ(send(fd, message, len, 0), len);
	} while (len);
	pause();
}

static void receive_file(int fd, const char *path)
{
	int file = creat(path, 0600);
	ssize_t len;

	CHECK(file >= 0);
	do {
		len = recv(fd, message, sizeof(message), 0);
		CHECK(len >= 0);
		CHECK_EQ(write(file, message, len), len);
	} while (len);
	CHECK_OK(close(file));
}

int main(int argc, char **argv)
{
	bool receiver = argc == 5 && !strcmp(argv[1], "receive");
	bool sender = argc == 5 && !strcmp(argv[1], "send");
	union addr peer;
	int fd;

	if (!sender && !receiver)
		fail("usage", "%s send|receive ADDRESS PEER FILE", argv[0]);

	fd = open_socket(addr_parse(argv[2], RDS_TEST_PORT));
	peer = addr_parse(argv[3], RDS_TEST_PORT);
	CHECK_OK(connect(fd, &peer.sa, addr_len(peer)));
	if (sender)
		send_file(fd, argv[4]);
	else
		receive_file(fd, argv[4]);
	return 0;
}
