// SPDX-License-Identifier: GPL-2.0
/* rdmacm formats numbers, addresses and durations as the C library would. */
#include <arpa/inet.h>
#include <string.h>

#include "admin/command.h"

static void expect_text(const char *got, const char *want)
{
	tap_at("\"%s\" for \"%s\"", got, want);
	EXPECT(!strcmp(got, want));
}

static void check_number(uint64_t value)
{
	char got[NUMBER_SIZE], want[NUMBER_SIZE];
	int length = snprintf(want, sizeof(want), "%ju", (uintmax_t)value);

	EXPECT_EQ(format_number(got, value) - got, length);
	expect_text(got, want);
}

static void test_numbers(void)
{
	tap_case("numbers of every length");
	for (uint64_t value = 1; value <= UINT64_MAX / 10; value *= 10) {
		check_number(value - 1);
		check_number(value);
	}
	check_number(UINT64_MAX);
}

static void test_addresses(void)
{
	static const char * const texts[] = {
		"0.0.0.0", "192.0.2.10", "198.51.100.255", "::", "2001:db8::1", "::ffff:192.0.2.1",
	};
	unsigned char bytes[sizeof(struct in6_addr)];
	char got[INET6_ADDRSTRLEN];

	tap_case("addresses of both families");
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		bool v6 = strchr(texts[i], ':');

		EXPECT_EQ(inet_pton(v6 ? AF_INET6 : AF_INET, texts[i], bytes), 1);
		format_address(got, bytes, v6 ? sizeof(struct in6_addr) : sizeof(struct in_addr));
		expect_text(got, texts[i]);
	}
}

static void test_durations(void)
{
	static const struct {
		uint64_t ns;
		const char *text;
	} durations[] = {
		{ 0, "0us" }, { 5, "0.005us" }, { 120, "0.12us" }, { 1004, "1us" },
		{ 1046, "1.05us" }, { 9996, "10us" }, { 10249, "10.2us" }, { 99960, "100us" },
		{ 250000, "250us" }, { 999499, "999us" }, { 999500, "1ms" }, { 2500000, "2.5ms" },
		{ 999.6e6, "1s" }, { 119.4e9, "119s" }, { 120e9, "2min" }, { 150e9, "2.5min" },
		{ 7200e9, "2h" }, { 47 * 3600e9, "47h" }, { 48 * 3600e9, "2d" },
		{ 1234 * 86400e9, "1234d" }, { UINT64_MAX, "213504d" },
	};

	tap_case("durations have three digits, in the most readable unit");
	for (size_t i = 0; i < ARRAY_SIZE(durations); i++)
		expect_text(format_duration(durations[i].ns), durations[i].text);
}

int main(void)
{
	test_numbers();
	test_addresses();
	test_durations();
	return tap_done();
}
