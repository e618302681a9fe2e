// SPDX-License-Identifier: GPL-2.0
/* sdp_enabled made|refused: succeeds if that is what becomes of an SDP socket of each family. */
#include "sockets.h"

int main(int argc, char **argv)
{
	static const int families[] = { AF_INET, AF_INET6 };

	CHECK_EQ(argc, 2);
	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		if (!strcmp(argv[1], "made"))
			CHECK_OK(socket(families[i], SOCK_STREAM, IPPROTO_SDP));
		else
			CHECK_ERRNO(socket(families[i], SOCK_STREAM, IPPROTO_SDP), EPROTONOSUPPORT);
	}
	return EXIT_SUCCESS;
}
