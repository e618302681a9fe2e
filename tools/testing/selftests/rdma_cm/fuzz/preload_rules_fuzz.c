// SPDX-License-Identifier: GPL-2.0
/* Fuzz the parser of the preload library's rules file. */
#include "fuzz.h"
#include "rules_text.h"

#define ERROR_PREFIX "libsdp-preload: file:"

static bool read_rules(struct rules *rules, const void *bytes, size_t len)
{
	char *error_message;
	size_t size;
	FILE *errors = open_memstream(&error_message, &size);
	bool good = rules_read(rules, fmemopen((void *)bytes, len, "r"), "file", errors);

	fclose(errors);
	EXPECT_EQ(good, !size);
	if (!good && EXPECT(!strncmp(error_message, ERROR_PREFIX, strlen(ERROR_PREFIX))))
		EXPECT_IN(atol(error_message + strlen(ERROR_PREFIX)), 1, len);
	free(error_message);
	return good;
}

static union endpoint first_covered(const struct rule *rule)
{
	union endpoint where = { .v6 = { AF_INET, htons(rule->first_port) } };

	if (rule->prefix.size == sizeof(where.v6.sin6_addr)) {
		where.v6.sin6_family = AF_INET6;
		memcpy(&where.v6.sin6_addr, rule->prefix.bytes, rule->prefix.size);
	} else {
		memcpy(&where.v4.sin_addr, rule->prefix.bytes, sizeof(where.v4.sin_addr));
	}
	return where;
}

/* Check that the rule can match: one that is accepted but never matches would fail silently. */
static void expect_effective(const struct rule *rule)
{
	static struct rules alone = { .count = 1 };
	union endpoint where = first_covered(rule);

	alone.list[0] = *rule;
	alone.otherwise = rule->choice == USE_TCP ? USE_SDP : USE_TCP;
	EXPECT_EQ(rules_choose(&alone, rule->role, &where), rule->choice);
	EXPECT_EQ(rules_choose(&alone, !rule->role, &where), alone.otherwise);
	if (rule->prefix.size == sizeof(struct in_addr)) {
		where.v6.sin6_addr.s6_addr32[3] = where.v4.sin_addr.s_addr;
		where.v6.sin6_addr.s6_addr32[2] = htonl(0xffff);
		where.v6.sin6_family = AF_INET6;
		EXPECT_EQ(rules_choose(&alone, rule->role, &where), rule->choice);
	}
	if (rule->prefix.prefix_len) {
		unsigned int last = rule->prefix.prefix_len - 1;

		alone.list[0].prefix.bytes[last / 8] ^= 0x80 >> last % 8;
		EXPECT_EQ(rules_choose(&alone, rule->role, &where), alone.otherwise);
	}
}

bool fuzz_one(const u8 *bytes, size_t len)
{
	static struct rules rules, again;
	char *text;

	if (!read_rules(&rules, bytes, len)) {
		EXPECT(rules.otherwise == USE_TCP || rules.otherwise == USE_REFUSE);
		for (unsigned int i = 0; i < rules.count; i++)
			expect_effective(&rules.list[i]);
		return false;
	}
	EXPECT_IN(rules.timeout_ms, 1, MAX_TIMEOUT_MS);
	for (unsigned int i = 0; i < rules.count; i++)
		expect_effective(&rules.list[i]);
	text = rules_text(&rules);
	if (EXPECT(read_rules(&again, text, strlen(text))))
		expect_same_rules(&again, &rules);
	free(text);
	return true;
}

static void add_rules(struct rule rule, unsigned int count)
{
	struct rules rules = { .timeout_ms = DEFAULT_TIMEOUT_MS };
	char *text;

	while (rules.count < count)
		rules.list[rules.count++] = rule;
	text = rules_text(&rules);
	add_text_seed(text);
	free(text);
}

void fuzz_seeds(void)
{
	static const struct address v4 = { 4, { 192, 0, 2 }, 24 };
	static const struct address v6 = { 16, { 0x20, 0x01, 0x0d, 0xb8 }, 32 };

	add_rules((struct rule) { ROLE_CONNECT, v4, 8000, 8099, USE_BOTH }, 1);
	add_rules((struct rule) { ROLE_CONNECT, v6, 443, 443, USE_TCP }, 2);
	add_rules((struct rule) { ROLE_LISTEN, .choice = USE_SDP }, MAX_RULES);
	add_text_seed("\xef\xbb\xbfListen ::fffe:192.0.2.1 use SDP # why\r\n");
}
