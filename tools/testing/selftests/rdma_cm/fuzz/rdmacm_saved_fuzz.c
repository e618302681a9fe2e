// SPDX-License-Identifier: GPL-2.0
/* Fuzz the parser of rdmacm's saved files. Each input is restored as each kind of file. */
#include "admin/command.h"
#include "admin/fake_kernel.h"
#include "fuzz.h"

#define ERROR_PREFIX "(standard input)"

static void expect_round_trip(int (*object)(struct words *words))
{
	size_t size = kernel.size;
	char *settings = input_exact(kernel.settings, size), *text = save(object);

	kernel.size = 0;
	if (EXPECT(text) && EXPECT_EQ(restore(object, text, strlen(text)), EXIT_OK) &&
	    EXPECT_EQ(kernel.size, size))
		EXPECT_MEM(kernel.settings, settings, size);
	free(text);
	free(settings);
}

static bool try_object(int (*object)(struct words *words), const u8 *bytes, size_t len)
{
	unsigned int changes = kernel.changes;
	enum exit_status status = restore(object, bytes, len);

	/* Either the whole file is applied, or none of it. */
	EXPECT_EQ(kernel.changes - changes, status == EXIT_OK);
	if (status == EXIT_OK) {
		expect_round_trip(object);
		return true;
	}
	EXPECT_EQ(status, EXIT_SYNTAX);
	if (EXPECT(!strncmp(error_message, ERROR_PREFIX, strlen(ERROR_PREFIX))))
		EXPECT(strchr(error_message + strlen(ERROR_PREFIX), ' ')[1]);
	return false;
}

bool fuzz_one(const u8 *bytes, size_t len)
{
	int meanings = try_object(roce_main, bytes, len) + try_object(proxy_main, bytes, len) +
		       try_object(timeout_main, bytes, len) +
		       try_object(keepalive_main, bytes, len) +
		       try_object(firewall_main, bytes, len);

	EXPECT_IN(meanings, 0, 1);
	return meanings;
}

void fuzz_seeds(void)
{
	add_text_seed("rdmacm roce format 1\nlink mlx5_0/1 by-route\nlink rxe0/2 default\n");
	add_text_seed("rdmacm roce format 1\nrule 192.0.2.0/24 v1\nrule 2001:db8::/32 v2\n");
	add_text_seed("rdmacm proxy format 1\nproxy 192.0.2.0/24 via 198.51.100.1\n");
	add_text_seed("\xef\xbb\xbfrdmacm proxy format 1\r\nproxy 2001:db8::1 via ::1 # why\r\n");
	add_text_seed("rdmacm timeout format 1\nconnect 250ms\n");
	add_text_seed("rdmacm timeout format 1\nconnect 5s\n");
	add_text_seed("rdmacm firewall format 1\nfirewall on\n");
	add_text_seed("rdmacm keepalive format 1\nperiod 3s\n");
	add_text_seed("rdmacm timeout format 1\nconnect none\n");
}
