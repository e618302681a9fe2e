// SPDX-License-Identifier: GPL-2.0
/* Prints and compares the rules of the SDP preload library; see rules_text.h. */
#include <arpa/inet.h>

#include "rules_text.h"

static void print_rule(const struct rule *rule, FILE *out)
{
	static const char * const choices[] = {
		[USE_TCP] = "tcp", [USE_SDP] = "sdp", [USE_BOTH] = "both",
	};
	int family = rule->prefix.size == sizeof(struct in_addr) ? AF_INET : AF_INET6;
	char ip[INET6_ADDRSTRLEN];

	fputs(rule->role == ROLE_LISTEN ? "listen" : "connect", out);
	if (rule->prefix.size)
		fprintf(out, " %s/%u", inet_ntop(family, rule->prefix.bytes, ip, sizeof(ip)),
			rule->prefix.prefix_len);
	else
		fputs(" any", out);
	if (rule->first_port)
		fprintf(out, " port %u", rule->first_port);
	if (rule->first_port && rule->last_port != rule->first_port)
		fprintf(out, "-%u", rule->last_port);
	fprintf(out, " use %s\n", choices[rule->choice]);
}

char *rules_text(const struct rules *rules)
{
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	fprintf(out, "timeout %u\n", rules->timeout_ms);
	for (unsigned int i = 0; i < rules->count; i++)
		print_rule(&rules->list[i], out);
	fclose(out);
	return text;
}

void expect_same_rules(const struct rules *got, const struct rules *want)
{
	EXPECT_EQ(got->timeout_ms, want->timeout_ms);
	if (!EXPECT_EQ(got->count, want->count))
		return;
	for (unsigned int i = 0; i < want->count; i++) {
		const struct rule *a = &got->list[i], *b = &want->list[i];

		EXPECT(a->role == b->role && a->choice == b->choice);
		EXPECT(a->first_port == b->first_port && a->last_port == b->last_port);
		EXPECT_MEM(&a->prefix, &b->prefix, sizeof(b->prefix));
	}
}
