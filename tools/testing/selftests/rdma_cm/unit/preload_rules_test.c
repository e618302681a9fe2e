// SPDX-License-Identifier: GPL-2.0
/* Test how the preload library parses its rules file and applies the rules. */
#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

#include "input.h"
#include "rules_text.h"

static struct rules rules;
static char *error_message;

static bool read_text(const char *text)
{
	FILE *errors;
	size_t size;
	bool good;

	free(error_message);
	errors = open_memstream(&error_message, &size);
	good = rules_read(&rules, fmemopen((char *)text, strlen(text), "r"), "f", errors);
	fclose(errors);
	return good;
}

static enum choice choose(enum role role, const char *address, int port)
{
	union endpoint where = { .v4 = { .sin_family = AF_INET, .sin_port = htons(port) } };

	if (inet_pton(AF_INET, address, &where.v4.sin_addr) != 1) {
		where.v6.sin6_family = AF_INET6;
		EXPECT_EQ(inet_pton(AF_INET6, address, &where.v6.sin6_addr), 1);
	}
	return rules_choose(&rules, role, &where);
}

static void check_example(const char *text)
{
	EXPECT(read_text(text));
	EXPECT_EQ(rules.timeout_ms, 500);
	EXPECT_EQ(choose(ROLE_CONNECT, "192.0.2.7", 80), USE_TCP);
	EXPECT_EQ(choose(ROLE_CONNECT, "192.0.2.127", 80), USE_BOTH);
	EXPECT_EQ(choose(ROLE_CONNECT, "::ffff:192.0.2.6", 80), USE_BOTH);
	EXPECT_EQ(choose(ROLE_CONNECT, "192.0.2.128", 80), USE_TCP);
	EXPECT_EQ(choose(ROLE_CONNECT, "c000:201::", 80), USE_TCP);
	EXPECT_EQ(choose(ROLE_CONNECT, "2001:db8::1", 443), USE_SDP);
	EXPECT_EQ(choose(ROLE_CONNECT, "2001:db8::1", 444), USE_TCP);
	EXPECT_EQ(choose(ROLE_CONNECT, "198.51.100.1", 8000), USE_TCP);
	EXPECT_EQ(choose(ROLE_LISTEN, "0.0.0.0", 7999), USE_TCP);
	EXPECT_EQ(choose(ROLE_LISTEN, "0.0.0.0", 8000), USE_BOTH);
	EXPECT_EQ(choose(ROLE_LISTEN, "::", 8099), USE_BOTH);
	EXPECT_EQ(choose(ROLE_LISTEN, "192.0.2.1", 8100), USE_TCP);
}

static const char * const mistakes[][2] = {
	{ "dial any use sdp", "\"dial\" is not connect, listen or timeout" },
	{ "connect", "a prefix is missing" },
	{ "connect host use sdp", "\"host\" is not a prefix" },
	{ "connect 192.0.2.0/33 use sdp", "the length in \"192.0.2.0/33\"" },
	{ "connect 192.0.2.1/24 use sdp", "\"192.0.2.1/24\" has bits set" },
	{ "connect ::ffff:192.0.2.1 use sdp", "write \"::ffff:192.0.2.1\" as IPv4" },
	{ "listen any port 0 use sdp", "\"0\" is not a port" },
	{ "listen any port 65536 use sdp", "\"65536\" is not a port" },
	{ "listen any port 800000-9 use sdp", "\"800000-9\" is not a port" },
	{ "listen any port 9-8 use sdp", "\"9-8\" is not a port" },
	{ "listen any port 8- use sdp", "\"8-\" is not a port" },
	{ "listen any sdp", "\"sdp\" is where \"use\" belongs" },
	{ "listen any use udp", "\"udp\" is not tcp, sdp or both" },
	{ "listen any use sdp now", "\"now\" is not expected" },
	{ "timeout 0", "the time is not from 1ms to 75s" },
	{ "timeout 2h", "\"2h\" is not a whole number with the unit ms, s or min" },
	{ "timeout 75001", "the time is not from 1ms to 75s" },
	{ "timeout 2 sec", "\"sec\" is not expected" },
};

static struct rule random_rule(u64 *random)
{
	static const size_t sizes[] = { 0, sizeof(struct in_addr), sizeof(struct in6_addr) };
	struct rule rule = { .last_port = UINT16_MAX };

	rule.role = input_between(random, ROLE_CONNECT, ROLE_LISTEN);
	rule.choice = input_between(random, USE_TCP, USE_BOTH);
	rule.prefix.size = sizes[input_random(random) % ARRAY_SIZE(sizes)];
	rule.prefix.prefix_len = input_between(random, 0, 8 * rule.prefix.size);
	input_fill(random, rule.prefix.bytes, rule.prefix.size);
	input_cut_to_prefix(rule.prefix.bytes, rule.prefix.size, rule.prefix.prefix_len);
	if (input_between(random, 0, 1)) {
		rule.first_port = input_between(random, 1, UINT16_MAX);
		rule.last_port = input_between(random, rule.first_port, UINT16_MAX);
	}
	return rule;
}

static void test_round_trips(void)
{
	tap_case("random rules are printed, and read as the same");
	for (int seed = 0; seed < 1000; seed++) {
		u64 random = seed;
		struct rules want = { .timeout_ms = input_between(&random, 1, MAX_TIMEOUT_MS) };
		char *text;

		tap_at("seed %d", seed);
		while (want.count < seed % 8)
			want.list[want.count++] = random_rule(&random);
		text = rules_text(&want);
		EXPECT(read_text(text));
		expect_same_rules(&rules, &want);
		free(text);
	}
}

static void test_refusals(void)
{
	tap_case("what a line with a mistake may have meant for SDP is refused, and no more");
	EXPECT(!read_text("connect 192.0.2.0/24 port 8o use sdp\nconnect any use both\n"));
	EXPECT_EQ(choose(ROLE_CONNECT, "192.0.2.1", 80), USE_REFUSE);
	EXPECT_EQ(choose(ROLE_CONNECT, "198.51.100.1", 80), USE_BOTH);
	EXPECT_EQ(choose(ROLE_LISTEN, "192.0.2.1", 80), USE_TCP);

	EXPECT(!read_text("listen any port 80 use spd\n"));
	EXPECT_EQ(choose(ROLE_LISTEN, "::", 80), USE_REFUSE);
	EXPECT_EQ(choose(ROLE_LISTEN, "::", 81), USE_TCP);

	EXPECT(!rules_read(&rules, fopen("/", "r"), "a folder", stderr));
	EXPECT_EQ(choose(ROLE_CONNECT, "192.0.2.1", 80), USE_TCP);

	EXPECT(!read_text("conect any use sdp\n"));
	EXPECT_EQ(choose(ROLE_CONNECT, "192.0.2.1", 80), USE_REFUSE);
	EXPECT_EQ(choose(ROLE_LISTEN, "::", 80), USE_REFUSE);

	EXPECT(!read_text("conect any use both\nlisten all use tcp\n"));
	EXPECT(strstr(error_message, "f:1: ") && strstr(error_message, "f:2: "));
	EXPECT_EQ(choose(ROLE_CONNECT, "192.0.2.1", 80), USE_TCP);
	EXPECT_EQ(choose(ROLE_LISTEN, "::", 80), USE_TCP);
}

int main(void)
{
	static char text[(MAX_RULES + 1) * 32];

	tap_case("without a file, both protocols are used everywhere");
	rules_default(&rules);
	EXPECT_EQ(choose(ROLE_CONNECT, "192.0.2.1", 1), USE_BOTH);
	EXPECT_EQ(choose(ROLE_LISTEN, "::", 0), USE_BOTH);

	tap_case("the first rule that matches counts, and the rest is TCP's");
	check_example("connect 192.0.2.7 use tcp\nconnect 192.0.2.0/25 use both\ntimeout 500\n"
		      "connect 2001:db8::/32 port 443 use sdp\n"
		      "listen any port 8000-8099 use both\n");

	tap_case("case, spacing, comments, line ends and a byte order mark do not matter");
	check_example("\xef\xbb\xbfTimeout\t500\r\n\r\n  CONNECT 192.0.2.7 Use TCP # old\r\n"
		      "# listen any use sdp\r\nconnect  192.0.2.0/25  use  both \r\n"
		      "connect 2001:DB8::/32 PORT 443 use SDP\r\n"
		      "listen ANY port 8000-8099 use both");

	tap_case("a # straight after a word begins a comment, and a no-break space is a space");
	check_example("timeout\u00a0500\u00a0ms#half\nconnect 192.0.2.7 use tcp#old\n"
		      "\u00a0connect 192.0.2.0/25\u00a0 use both\u00a0\n"
		      "connect 2001:db8::/32 port 443 use sdp\n"
		      "listen any port 8000-8099 use both\n");

	tap_case("the timeout has a unit, or is in milliseconds");
	EXPECT(read_text("timeout 1min") && rules.timeout_ms == 60000 && !rules.unitless_line);
	EXPECT(read_text("timeout 2 s") && rules.timeout_ms == 2000 && !rules.unitless_line);
	EXPECT(read_text("\ntimeout 5") && rules.timeout_ms == 5 && rules.unitless_line == 2);

	tap_case("a mistake names its line and cause, and the lines around it still count");
	for (int i = 0; i < ARRAY_SIZE(mistakes); i++) {
		tap_at("%s", mistakes[i][0]);
		sprintf(text, "connect any port 80 use both\n%s\nconnect any port 81 use sdp\n",
			mistakes[i][0]);
		EXPECT(!read_text(text));
		EXPECT(strstr(error_message, ": f:2: ") && strstr(error_message, mistakes[i][1]));
		EXPECT_EQ(choose(ROLE_CONNECT, "192.0.2.1", 80), USE_BOTH);
		EXPECT_EQ(choose(ROLE_CONNECT, "192.0.2.1", 81), USE_SDP);
		EXPECT_EQ(rules.timeout_ms, DEFAULT_TIMEOUT_MS);
	}
	test_refusals();

	tap_case("there can be 256 rules, and no more");
	*text = 0;
	for (int i = 1; i <= MAX_RULES; i++)
		sprintf(strchr(text, 0), "listen any port %d use sdp\n", i);
	EXPECT(read_text(text));
	EXPECT_EQ(choose(ROLE_LISTEN, "::", MAX_RULES), USE_SDP);
	EXPECT(!read_text(strcat(text, "listen any use sdp\n")));
	EXPECT(strstr(error_message, "f:257: there are more than 256 rules"));
	EXPECT_EQ(choose(ROLE_LISTEN, "::", MAX_RULES), USE_SDP);
	EXPECT_EQ(choose(ROLE_LISTEN, "::", MAX_RULES + 1), USE_REFUSE);

	test_round_trips();
	return tap_done();
}
