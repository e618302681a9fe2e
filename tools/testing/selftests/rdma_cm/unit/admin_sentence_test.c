// SPDX-License-Identifier: GPL-2.0
/* No sentence of rdmacm shows a placeholder, whichever details of a failure are unknown. */
#include <errno.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "admin/command.h"

#include <rdmacm/failure.h>

/* What is left of a pattern, a name in place of a detail, or the gap where one was left out. */
#define LEFTOVERS \
	"[][{}|]|\\b(PEER|ADDRESS|DEVICE|NETDEV|OWNER|PORT|CODE)\\b|\\(null\\)| \\(\\)|  |^ | [,.:)]|an unknown number"

static const struct failure nothing_known;

static const struct failure all_known = {
	.id_info = {
		.local = { .address.size = 4, .text = "192.0.2.1", .port = 40000 },
		.peer = { .address.size = 4, .text = "192.0.2.2", .port = 7000 },
		.owner = "rping", .device = "rxe0", .ifindex = INT32_MAX, .vrf = INT32_MAX - 1,
		.path_mtu = 4096,
	},
	.reason = "CONNECT_TIMEOUT", .silence_ns = 1e9, .unused_vrf = INT32_MAX - 2, .error = EIO,
	.reject_code = 99, .largest_packet = 1024, .action = "start", .completion = "timeout",
	.same_mac = "192.0.2.3",
};

static char *fill(const char *pattern, const struct failure *failure)
{
	size_t size;
	char *text;
	FILE *file = check_alloc(open_memstream(&text, &size));

	put_sentence(file, pattern, failure);
	fclose(file);
	return text;
}

static void check_patterns(const char * const *patterns, size_t count, const regex_t *bad)
{
	const struct failure *failures[] = { &nothing_known, &all_known };

	for (size_t i = 0; i < count; i++) {
		tap_at("number %zu: %s", i, patterns[i] ?: "none");
		if (!EXPECT(patterns[i] && pattern_is_valid(patterns[i])))
			continue;
		for (size_t j = 0; j < ARRAY_SIZE(failures); j++) {
			char *text = fill(patterns[i], failures[j]);

			tap_at("%s", text);
			EXPECT_EQ(regexec(bad, text, 0, NULL, 0), REG_NOMATCH);
			free(text);
		}
	}
}

static void expect_filled(const char *pattern, const struct failure *failure, const char *want)
{
	char *text = fill(pattern, failure);

	tap_at("\"%s\" for \"%s\"", text, want);
	EXPECT(!strcmp(text, want));
	free(text);
}

static void test_filling(void)
{
	static const char * const cases[][3] = {
		{ "{peer} left {link}", "The peer left the device",
		  "192.0.2.2 port 7000 left rxe0" },
		{ "The device[ {link}] went", "The device went", "The device rxe0 went" },
		{ "[Port {port}|It] is", "It is", "Port 7000 is" },
		{ "run \"ping {host} -c1\" now", "run \"ping\" now",
		  "run \"ping 192.0.2.2 -c1\" now" },
	};
	struct failure odd = { .id_info.owner = "{peer}[\"" };

	tap_case("an unknown detail becomes a phrase, or is left out with its context");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		expect_filled(cases[i][0], &nothing_known, cases[i][1]);
		expect_filled(cases[i][0], &all_known, cases[i][2]);
	}
	tap_case("a detail is never taken for a pattern");
	expect_filled("{owner} and {host}", &odd, "{peer}[\" and the peer");
}

static void test_mistakes(void)
{
	static const char * const patterns[] = {
		"{colour}", "{peer", "peer}", "[a", "a]", "[a[b]]", "a|b", "\"a", "{}",
	};

	tap_case("a mistake in a pattern is found, and even then its name is not shown");
	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		tap_at("%s", patterns[i]);
		EXPECT(!pattern_is_valid(patterns[i]));
	}
	expect_filled("see {colour}", &all_known, "see it");
}

static void test_partitions(void)
{
	struct failure failure = { .reason = "NO_PKEY" };

	tap_case("only InfiniBand has partitions to blame");
	for (int transport = 0; transport <= RDMA_CM_TRANSPORT_IWARP; transport++) {
		failure.id_info.transport = transport;
		EXPECT_EQ(!!strstr(explain_failure(&failure), "partition"),
			  transport == RDMA_CM_TRANSPORT_INFINIBAND);
	}
}

int main(void)
{
	regex_t bad;

	if (regcomp(&bad, LEFTOVERS, REG_EXTENDED | REG_NOSUB))
		abort();
	tap_case("each reason has a sentence that reads well without any detail, and with all");
	check_patterns(reason_sentences, REASONS, &bad);
	tap_case("so does each diagnosis");
	check_patterns(diagnosis_sentences, diagnosis_count, &bad);
	regfree(&bad);
	test_filling();
	test_mistakes();
	test_partitions();
	return tap_done();
}
