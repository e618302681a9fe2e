// SPDX-License-Identifier: GPL-2.0
/* Test that rdmacm saves and restores its files, against a fake kernel. */
#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

#include "admin/command.h"
#include "admin/fake_kernel.h"
#include "input.h"

#define ROUNDS 300

static void print_address(FILE *file, u64 *random, int family)
{
	char text[INET6_ADDRSTRLEN];
	struct in6_addr address;

	input_fill(random, &address, sizeof(address));
	fputs(inet_ntop(family, &address, text, sizeof(text)), file);
}

static void print_prefix(FILE *file, u64 *random, int family)
{
	print_address(file, random, family);
	fprintf(file, "/%u", input_between(random, 0, family == AF_INET ? 32 : 128));
}

static const char *random_policy(u64 *random, enum rdma_roce_policy lowest)
{
	return policy_names[input_between(random, lowest, RDMA_ROCE_POLICY_V2)];
}

static void print_roce(FILE *file, u64 *random)
{
	for (int i = input_between(random, 0, 3); i; i--) {
		fprintf(file, "link mlx5_%d/%u", i, input_between(random, 1, UINT32_MAX));
		fprintf(file, " %s\n", random_policy(random, RDMA_ROCE_POLICY_BY_ROUTE));
	}
	for (int i = input_between(random, 0, 7); i; i--) {
		fputs("rule ", file);
		print_prefix(file, random, i % 2 ? AF_INET : AF_INET6);
		fprintf(file, " %s\n", random_policy(random, RDMA_ROCE_POLICY_DEFAULT));
	}
}

static void print_proxies(FILE *file, u64 *random)
{
	for (int i = input_between(random, 0, 7); i; i--) {
		fputs("proxy ", file);
		print_prefix(file, random, i % 2 ? AF_INET : AF_INET6);
		fputs(" via ", file);
		print_address(file, random, i % 2 ? AF_INET : AF_INET6);
		fputc('\n', file);
	}
}

static void print_timeout(FILE *file, u64 *random)
{
	if (input_between(random, 0, 7))
		fprintf(file, "connect %ums\n", input_between(random, 1, RDMA_CM_MAX_TIMEOUT_MS));
	else
		fputs("connect none\n", file);
}

static void test_round_trips(const char *name, int (*object)(struct words *words),
			     void (*print)(FILE *file, u64 *random))
{
	tap_case("%s: a random file is restored, and saved as the same", name);
	for (int seed = 0; seed < ROUNDS; seed++) {
		char *text, *saved;
		u64 random = seed;
		size_t size;
		FILE *file = open_memstream(&text, &size);

		tap_at("seed %d", seed);
		fprintf(file, "rdmacm %s format 1\n", name);
		print(file, &random);
		fclose(file);
		EXPECT_EQ(restore(object, text, size), EXIT_OK);
		saved = save(object);
		EXPECT(saved && !strcmp(saved, text));
		free(saved);
		free(text);
	}
}

static void test_too_long(void)
{
	unsigned int changes = kernel.changes;
	size_t size;
	char *text;
	FILE *file = open_memstream(&text, &size);

	tap_case("a file that is too long for one request changes nothing");
	fputs("rdmacm roce format 1\n", file);
	for (int i = 0; i < 8 * RDMA_CM_MAX_RULES; i++)
		fprintf(file, "rule 2001:db8::%x v2\n", i);
	fclose(file);
	EXPECT_EQ(restore(roce_main, text, size), EXIT_SYNTAX);
	EXPECT(strstr(error_message, "too many lines"));
	EXPECT_EQ(kernel.changes, changes);
	free(text);
}

static void expect_saved_as(int (*object)(struct words *words), const char *typed,
			    const char *clean)
{
	char *saved;

	tap_at("%s", typed);
	EXPECT_EQ(restore(object, typed, strlen(typed)), EXIT_OK);
	saved = save(object);
	EXPECT(saved && !strcmp(saved, clean));
	free(saved);
}

#define ROCE		"rdmacm roce format 1\n"
#define TIMEOUT		"rdmacm timeout format 1\n"
#define KEEPALIVE	"rdmacm keepalive format 1\n"
#define FIREWALL	"rdmacm firewall format 1\n"
#define NO_BREAK	"\xc2\xa0"

static void test_typed_files(void)
{
	static const char odd_names[] = ROCE "link a#b/1 v2\nlink c" NO_BREAK "d/2 v1\n";

	tap_case("a # straight after a word begins a comment, and a no-break space is a space");
	expect_saved_as(roce_main,
			ROCE "link" NO_BREAK "a/1" NO_BREAK "v2#rack/1\nrule ::/0 v1#all\n",
			ROCE "link a/1 v2\nrule ::/0 v1\n");

	tap_case("but not in a device's name, which format 1 has always kept");
	expect_saved_as(roce_main, odd_names, odd_names);

	tap_case("a time has one syntax, and in format 1 a bare number is milliseconds");
	expect_saved_as(timeout_main, TIMEOUT "connect 500 ms", TIMEOUT "connect 500ms\n");
	expect_saved_as(timeout_main, TIMEOUT "connect 2S#x", TIMEOUT "connect 2000ms\n");
	expect_saved_as(timeout_main, TIMEOUT "connect 60min", TIMEOUT "connect 3600000ms\n");
	expect_saved_as(timeout_main, TIMEOUT "connect 5", TIMEOUT "connect 5ms\n");
}

static void test_keepalive_files(void)
{
	static const char * const wrong[] = {
		KEEPALIVE "period 3000", KEEPALIVE "period 999ms", KEEPALIVE "period 61min",
		KEEPALIVE "period 3s\nperiod 4s", KEEPALIVE "connect 3s", TIMEOUT "connect 3s",
	};

	tap_case("keepalive: a period is saved in milliseconds, and no line means none");
	expect_saved_as(keepalive_main, KEEPALIVE "period 3 s\r\n", KEEPALIVE "period 3000ms\n");
	expect_saved_as(keepalive_main, KEEPALIVE, KEEPALIVE "period none\n");

	tap_case("keepalive: a period without a unit or out of range changes nothing");
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++) {
		unsigned int changes = kernel.changes;

		tap_at("%s", wrong[i]);
		EXPECT_EQ(restore(keepalive_main, wrong[i], strlen(wrong[i])), EXIT_SYNTAX);
		EXPECT_EQ(kernel.changes, changes);
	}
}

static void test_firewall_files(void)
{
	static const char * const wrong[] = {
		FIREWALL, FIREWALL "firewall", FIREWALL "firewall of", FIREWALL "on",
		FIREWALL "firewall on\nfirewall off", KEEPALIVE "firewall on",
	};

	tap_case("firewall: a typed file is saved as a clean one");
	expect_saved_as(firewall_main, FIREWALL "# why\r\n firewall\ton \r\n",
			FIREWALL "firewall on\n");
	expect_saved_as(firewall_main, FIREWALL "firewall off", FIREWALL "firewall off\n");

	tap_case("firewall: a file that says neither on nor off changes nothing");
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++) {
		unsigned int changes = kernel.changes;

		tap_at("%s", wrong[i]);
		EXPECT_EQ(restore(firewall_main, wrong[i], strlen(wrong[i])), EXIT_SYNTAX);
		EXPECT_EQ(kernel.changes, changes);
	}
}

int main(void)
{
	test_round_trips("roce", roce_main, print_roce);
	test_round_trips("proxy", proxy_main, print_proxies);
	test_round_trips("timeout", timeout_main, print_timeout);
	test_too_long();
	test_typed_files();
	test_keepalive_files();
	test_firewall_files();
	return tap_done();
}
