// SPDX-License-Identifier: GPL-2.0
/* Parse the rules file, and choose the protocol for a socket. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "prefix.h"
#include "rules.h"

#define MAX_PORT	65535

/* The parser's state, for recovery from an error. The file is read once, by one thread. */
static struct {
	struct line_reader reader;
	struct words line;	/* the whole line; empty while one is being fetched */
	struct rule rule;	/* as much of the rule as has been parsed */
	bool has_role;
	bool at_choice;
	bool has_error;
	FILE *errors;
	jmp_buf failed;
} parser;

/* A library must not end the program, so print the error and jump back to rules_read(). */
void die(enum exit_status status, const char *where, const char *format, ...)
{
	va_list args;

	fprintf(parser.errors, "libsdp-preload: %s: ", where ?: parser.reader.name);
	va_start(args, format);
	vfprintf(parser.errors, format, args);
	va_end(args);
	longjmp(parser.failed, 1);
}

void *check_alloc(void *allocated)
{
	if (!allocated)
		die(EXIT_REFUSED, NULL, "out of memory");
	return allocated;
}

static struct address take_addresses(struct words *line)
{
	struct address prefix = {};

	if (take_if(line, "any"))
		return prefix;
	prefix = take_exact_prefix(line);
	if (prefix.size == sizeof(struct in6_addr) && IN6_IS_ADDR_V4MAPPED(prefix.bytes))
		die(EXIT_SYNTAX, line->where, "write \"%s\" as IPv4", line->next[-1]);
	return prefix;
}

static void take_ports(struct words *line, struct rule *rule)
{
	const char *word = take_word(line, "a port");
	const char *dash = strchrnul(word, '-');
	char first[sizeof("65535")] = "";

	if (dash - word < (long)sizeof(first))
		memcpy(first, word, dash - word);
	if (!parse_number(first, MAX_PORT, &rule->first_port) || !rule->first_port ||
	    !parse_number(*dash ? dash + 1 : first, MAX_PORT, &rule->last_port) ||
	    rule->last_port < rule->first_port)
		die(EXIT_SYNTAX, line->where,
		    "\"%s\" is not a port from 1 to %d, or a range such as 80-89", word, MAX_PORT);
}

static enum choice take_choice(struct words *line)
{
	if (take_if(line, "tcp"))
		return USE_TCP;
	if (take_if(line, "sdp"))
		return USE_SDP;
	if (take_if(line, "both"))
		return USE_BOTH;
	die(EXIT_SYNTAX, line->where, "\"%s\" is not tcp, sdp or both",
	    take_word(line, "tcp, sdp or both"));
}

static void read_rule(struct rules *rules, enum role role, struct words *line)
{
	struct rule rule = { .role = role, .last_port = MAX_PORT };

	parser.rule = rule;
	parser.has_role = true;
	if (rules->count == MAX_RULES)
		die(EXIT_SYNTAX, line->where, "there are more than %d rules", MAX_RULES);
	rule.prefix = take_addresses(line);
	parser.rule = rule;
	if (take_if(line, "port"))
		take_ports(line, &rule);
	parser.rule = rule;
	take_keyword(line, "use");
	parser.at_choice = true;
	rule.choice = take_choice(line);
	parser.at_choice = false;
	take_end(line);
	rules->list[rules->count++] = rule;
}

static void read_timeout(struct rules *rules, struct words *line)
{
	bool lacks_unit;
	unsigned int ms = take_time_within(line, 1, MAX_TIMEOUT_MS, &lacks_unit);

	take_end(line);
	rules->timeout_ms = ms;
	rules->unitless_line = lacks_unit ? parser.reader.number : 0;
}

static void read_lines(struct rules *rules)
{
	struct words line;

	for (;;) {
		parser.line = (struct words) {};
		parser.has_role = false;
		parser.at_choice = false;
		if (!next_line(&parser.reader, &line))
			return;
		parser.line = line;
		if (take_if(&line, "connect"))
			read_rule(rules, ROLE_CONNECT, &line);
		else if (take_if(&line, "listen"))
			read_rule(rules, ROLE_LISTEN, &line);
		else if (take_if(&line, "timeout"))
			read_timeout(rules, &line);
		else
			die(EXIT_SYNTAX, line.where, "\"%s\" is not connect, listen or timeout",
			    *line.next);
	}
}

static bool may_mean_sdp(void)
{
	for (char **word = parser.line.next; word < parser.line.end; word++)
		if (strcasestr(*word, "sdp"))
			return true;
	return parser.at_choice;
}

/* If the list is full, refuse every socket that no rule matches instead. */
static void add_refusal(struct rules *rules, struct rule rule)
{
	rule.choice = USE_REFUSE;
	if (rules->count < MAX_RULES)
		rules->list[rules->count++] = rule;
	else
		rules->otherwise = USE_REFUSE;
}

/*
 * Handle a line with an error, such that traffic which was meant for SDP alone cannot end up on
 * TCP. Returns false if the rest of the file cannot be read.
 */
static bool recover_from_error(struct rules *rules)
{
	parser.has_error = true;
	if (!parser.reader.number) {
		fputs("; everything stays on TCP\n", parser.errors);
		return false;
	}
	if (!has_word(&parser.line)) {
		fputs("; a socket that no earlier line matches is refused\n", parser.errors);
		rules->otherwise = USE_REFUSE;
		return false;
	}
	if (!may_mean_sdp()) {
		fputs("; the line is ignored\n", parser.errors);
		return true;
	}
	fputs("; a socket that the line may have meant is refused\n", parser.errors);
	if (parser.has_role) {
		add_refusal(rules, parser.rule);
	} else {
		add_refusal(rules, (struct rule) { ROLE_CONNECT, .last_port = MAX_PORT });
		add_refusal(rules, (struct rule) { ROLE_LISTEN, .last_port = MAX_PORT });
	}
	return true;
}

void rules_default(struct rules *rules)
{
	rules->otherwise = USE_BOTH;
	rules->timeout_ms = DEFAULT_TIMEOUT_MS;
	rules->unitless_line = 0;
	rules->count = 0;
}

bool rules_read(struct rules *rules, FILE *file, const char *name, FILE *errors)
{
	rules_default(rules);
	rules->otherwise = USE_TCP;
	parser.reader = (struct line_reader) { .file = file, .name = name };
	parser.errors = errors;
	parser.has_error = false;
	if (!setjmp(parser.failed))
		read_lines(rules);
	else if (recover_from_error(rules))
		read_lines(rules);
	reader_close(&parser.reader);
	return !parser.has_error;
}

struct address endpoint_address(const union endpoint *endpoint)
{
	const struct in6_addr *v6 = &endpoint->v6.sin6_addr;
	struct address address = { .size = sizeof(struct in_addr) };

	if (endpoint->any.sa_family == AF_INET) {
		memcpy(address.bytes, &endpoint->v4.sin_addr, address.size);
	} else if (IN6_IS_ADDR_V4MAPPED(v6)) {
		memcpy(address.bytes, &v6->s6_addr32[3], address.size);
	} else {
		address.size = sizeof(*v6);
		address.scope = endpoint->v6.sin6_scope_id;
		memcpy(address.bytes, v6, address.size);
	}
	return address;
}

static bool covers(const struct address *prefix, const struct address *address)
{
	return (!prefix->size || prefix->size == address->size) &&
	       prefix_equal(prefix->bytes, address->bytes, prefix->prefix_len);
}

enum choice rules_choose(const struct rules *rules, enum role role, const union endpoint *where)
{
	struct address address = endpoint_address(where);
	/* The port is at the same offset in both families. */
	unsigned int port = ntohs(where->v4.sin_port);
	const struct rule *rule;
	bool after_bad_rule = false;

	for (rule = rules->list; rule < rules->list + rules->count; rule++) {
		if (rule->role != role || port < rule->first_port || port > rule->last_port ||
		    !covers(&rule->prefix, &address))
			continue;
		/* A later "use sdp" is safe, whatever the line with the error meant. */
		if (rule->choice != USE_REFUSE)
			return after_bad_rule && rule->choice != USE_SDP ? USE_REFUSE :
									   rule->choice;
		after_bad_rule = true;
	}
	return after_bad_rule ? USE_REFUSE : rules->otherwise;
}
