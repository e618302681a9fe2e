// SPDX-License-Identifier: GPL-2.0
/* Test the parser and the printer of rdmapmd's configuration file. */
#include <stdlib.h>
#include <string.h>

#include "fake_host.h"
#include "input.h"

#define DEFAULTS "version 1\ntimeout 900ms\nremember-silence 60000ms\nlease 6000ms\ncache 0ms\n"

/* A configuration as --check prints it. Every later release has to be able to read this. */
static const char full[] =
	"version 1\n"
	"timeout 500ms\n"
	"remember-silence 120000ms\n"
	"lease 3000ms\n"
	"cache 10000ms\n"
	"map 192.0.2.1:80 to 192.0.2.2:81 0.0.0.0:82\n"
	"map [::]:80 to [2001:db8::a]:81 cache forever\n"
	"ask 192.0.2.10 for 192.0.2.0/24\n"
	"register 192.0.2.2 at 192.0.2.10 as 192.0.2.100 port 80\n"
	"register 2001:db8::2 at 2001:db8::a as 2001:db8::2\n"
	"allow 192.0.2.2/32 for 0.0.0.0/0\n"
	"allow 2001:db8::/64 for 2001:db8::a/128\n";

static const char untidy[] =
	"\xef\xbb\xbf# Caf\xe9\r\n"
	"  TIMEOUT   500 MS  \r"
	"Remember-Silence\t2min # why\n\n\n"
	"lease\xc2\xa0\x33s\r\n"
	"\xef\xbb\xbf\tcache 10s # a comment ends at a CR\r"
	"MAP 192.0.2.1:80 TO 192.0.2.2:81\t0.0.0.0:82\n"
	"map [::]:80 to [2001:DB8:0::A]:81 Cache Forever\n"
	"ask 192.0.2.10 for 192.0.2.0/24\n"
	"register 192.0.2.2 at 192.0.2.10 port 80 as 192.0.2.100\n"
	"register 2001:db8::2 at 2001:db8::a\n"
	"allow 192.0.2.2\n"
	"allow 2001:db8::/64 for 2001:db8::a";

static const struct {
	const char *line, *cause;
} mistakes[] = {
	{ "mapp 1", "\"mapp\" is no keyword" },
	{ "version 2", "this program reads 1" },
	{ "lease 1s", "\"lease\" is set twice" },
	{ "timeout", "a time is missing" },
	{ "timeout 500", "the unit ms, s or min" },
	{ "timeout 0.5s", "a whole number" },
	{ "timeout -1s", "a whole number" },
	{ "timeout 99999999999999999999s", "a whole number" },
	{ "timeout 1001ms", "not from 50ms to 1s" },
	{ "timeout 1s 2s", "\"2s\" is not expected" },
	{ "timeout ms", "a whole number" },
	{ "timeout 1h", "the unit ms, s or min" },
	{ "cache 60s", "the protocol can state only" },
	{ "map 192.0.2.1 to 192.0.2.2:1", "IPV4:PORT" },
	{ "map 192.0.2.1:65536 to 192.0.2.2:1", "from 1 to 65535" },
	{ "map 192.0.2.1:0 to 192.0.2.2:1", "from 1 to 65535" },
	{ "map 2001:db8::1:80 to [::]:1", "[IPV6]:PORT" },
	{ "map [:80 to :1", "[IPV6]:PORT" },
	{ "map 192.0.2.1:1 192.0.2.2:1", "where \"to\" belongs" },
	{ "map 192.0.2.1:1 to", "an address and port is missing" },
	{ "map 192.0.2.1:1 to [::]:1", "mixes IPv4 and IPv6" },
	{ "map 192.0.2.1:1 to 127.0.0.1:1", "loopback" },
	{ "map 192.0.2.1:1 to 192.0.2.2:1 cache 0 192.0.2.3:1", "is not expected" },
	{ "map 192.0.2.1:9 to 192.0.2.2:1", "mapped twice" },
	{ "ask mapper.example for 192.0.2.0/24", "not an IPv4 or IPv6 address" },
	{ "ask fe80::1 for ::/0", "link-local" },
	{ "ask 192.0.2.1", "\"for\" is missing" },
	{ "ask 192.0.2.1 for ::/0", "mixes" },
	{ "allow 192.0.2.1/24", "bits set beyond" },
	{ "allow 192.0.2.0/33", "from 0 to 32" },
	{ "allow 192.0.2.0/", "from 0 to 32" },
	{ "allow", "a prefix" },
	{ "register 192.0.2.1", "\"at\" is missing" },
	{ "register 0.0.0.0 at 192.0.2.2", "wildcard" },
	{ "register 192.0.2.1 at 192.0.2.2 port 0", "from 1 to 65535" },
	{ "register 192.0.2.1 at 192.0.2.2 port 1 port 2", "\"port\" is not expected" },
};

static struct config *parse(const char *bytes, size_t len, struct config_error *error)
{
	char *exact = input_exact(bytes, len);
	struct config *config = config_parse(exact, len, error);

	free(exact);
	return config;
}

static void expect_means(const char *bytes, size_t len, const char *want)
{
	struct config_error error;
	struct config *config = parse(bytes, len, &error);
	char text[2048] = {};
	FILE *out = fmemopen(text, sizeof(text), "w");

	tap_at("line %u: %s", error.line, error.cause);
	if (EXPECT(config))
		config_print(config, out);
	fclose(out);
	EXPECT_MEM(text, want, strlen(want) + 1);
	free(config);
}

static void expect_error(const char *bytes, size_t len, unsigned int line, const char *cause)
{
	struct config_error error;
	struct config *config = parse(bytes, len, &error);

	tap_at("%.60s: %s", cause, error.cause);
	EXPECT(!config && strstr(error.cause, cause));
	EXPECT_EQ(error.line, line);
	free(config);
}

static void test_spellings(void)
{
	char wide[2 * sizeof(full)];

	tap_case("an empty file gives the defaults");
	expect_means("", 0, DEFAULTS);

	tap_case("every statement is read as it is printed");
	expect_means(full, strlen(full), full);

	tap_case("line ends, case, spacing, comments and a byte order mark change nothing");
	expect_means(untidy, strlen(untidy), full);

	tap_case("nor does UTF-16 of either order");
	for (int low = 0; low <= 1; low++) {
		memset(wide, 0, sizeof(wide));
		memcpy(wide, low ? "\xfe\xff" : "\xff\xfe", 2);
		for (int i = 0; full[i]; i++)
			wide[2 + 2 * i + low] = full[i];
		expect_means(wide, sizeof(wide), full);
	}
	expect_error(wide, sizeof(wide) - 1, 0, "UTF-16");
	expect_error(wide + 2, sizeof(wide) - 2, 1, "not plain text");
}

static void test_mistakes(void)
{
	static char text[CONFIG_MAX_SIZE + 1];
	int len;

	tap_case("a mistake is named, with its line");
	for (int i = 0; i < ARRAY_SIZE(mistakes); i++) {
		len = sprintf(text, "lease 1s\r\n\rmap 192.0.2.1:9 to 0.0.0.0:1\n%s\n",
			      mistakes[i].line);
		expect_error(text, len, 4, mistakes[i].cause);
	}

	tap_case("so is each limit");
	len = sprintf(text, "map [::]:1 to");
	for (int i = 0; i < MAX_TARGETS; i++)
		len += sprintf(text + len, " [::]:2");
	expect_error(text, len + sprintf(text + len, " cache 1 s more"), 1, "\"more\" is not");
	len += sprintf(text + len, " [::]:2");
	expect_error(text, len, 1, "more than 32 targets");
	len = 0;
	for (int i = 0; i <= MAX_RULES; i++)
		len += sprintf(text + len, "allow ::/0\n");
	expect_error(text, len, MAX_RULES + 1, "more than 256 lines");
	expect_error(text, sizeof(text), 0, "larger than");
}

static void test_damage(void)
{
	struct config_error error;
	u64 seed = 1;

	tap_case("a damaged file is read, or refused with a cause");
	for (int i = 0; i < 3000; i++) {
		char text[sizeof(untidy)];
		struct config *config;

		memcpy(text, untidy, sizeof(text));
		text[input_random(&seed) % sizeof(text)] = input_random(&seed);
		config = parse(text, input_random(&seed) % sizeof(text), &error);
		EXPECT_EQ(!config, !!*error.cause);
		free(config);
	}
}

static struct endpoint random_host(u64 *random, int family)
{
	return endpoint_with_port(random_endpoint(random, family), 0);
}

static struct prefix random_prefix(u64 *random, int family)
{
	struct prefix prefix = { random_host(random, family) };

	prefix.len = input_between(random, 0, 8 * endpoint_ip_size(prefix.base));
	input_cut_to_prefix(prefix.base.ip, sizeof(prefix.base.ip), prefix.len);
	return prefix;
}

static void add_random_rules(struct config *config, u64 *random, int family)
{
	struct register_rule *registration = &config->registers[config->register_count++];
	struct allow_rule *allow = &config->allows[config->allow_count++];
	struct map_rule *map = &config->maps[config->map_count++];
	struct ask_rule *ask = &config->asks[config->ask_count++];

	map->service = random_endpoint(random, family);
	map->target_count = input_between(random, 1, MAX_TARGETS);
	for (unsigned int i = 0; i < map->target_count; i++)
		map->targets[i] = random_endpoint(random, family);
	map->pm_time = input_between(random, 0, 1) ? input_between(random, 0, 255) : -1;
	ask->mapper = random_host(random, family);
	ask->destinations = random_prefix(random, family);
	registration->address = random_host(random, family);
	registration->mapper = random_host(random, family);
	registration->service = random_host(random, family);
	registration->port = input_between(random, 0, 1) ? (uint16_t)input_random(random) : 0;
	allow->servers = random_prefix(random, family);
	allow->services = random_prefix(random, family);
}

static void test_round_trips(void)
{
	tap_case("random settings are printed, and read as the same");
	for (int seed = 0; seed < 500; seed++) {
		struct config *config = settings(""), *got;
		u64 random = seed;
		size_t size;
		char *text;
		FILE *out = open_memstream(&text, &size);

		tap_at("seed %d", seed);
		config->timeout_ms = input_between(&random, 50, 1000);
		config->silence_ms = input_between(&random, 0, 86400000);
		config->lease_ms = input_between(&random, 300, MAX_LEASE_MS);
		config->pm_time = seed;
		for (int i = 0; i < seed % 4; i++)
			add_random_rules(config, &random, i % 2 ? AF_INET : AF_INET6);
		config_print(config, out);
		fclose(out);
		got = settings(text);
		EXPECT(!memcmp(got, config, sizeof(*got)));
		free(got);
		free(text);
		free(config);
	}
}

int main(void)
{
	test_spellings();
	test_mistakes();
	test_damage();
	test_round_trips();
	return tap_done();
}
