// SPDX-License-Identifier: GPL-2.0
/* Parse the statements of the configuration file. An error ends in die(); see config_file.c. */
#include <stdlib.h>
#include <string.h>

#include "config.h"
#include "datagram.h"
#include "text.h"

#define FORMAT_VERSION	"1"

#define fail(line, ...)	die(EXIT_SYNTAX, (line)->where, __VA_ARGS__)

static const char *last_word(const struct words *line)
{
	return line->next[-1];
}

static struct endpoint to_endpoint(struct address address, uint16_t port)
{
	return endpoint_make(address.size == sizeof(struct in_addr) ? AF_INET : AF_INET6,
			     address.bytes, port);
}

static void check_usable(struct words *line, struct endpoint address)
{
	if (!endpoint_is_remote_unicast(address) || endpoint_is_link_local(address))
		fail(line, "\"%s\" is wildcard, loopback, link-local, multicast or IPv4-mapped",
		     last_word(line));
}

static void check_family(struct words *line, struct endpoint a, struct endpoint b)
{
	if (a.family != b.family)
		fail(line, "the line mixes IPv4 and IPv6");
}

static void check_rule_limit(struct words *line, unsigned int count)
{
	if (count == MAX_RULES)
		fail(line, "more than %d lines of this kind", MAX_RULES);
}

static struct endpoint take_host(struct words *line)
{
	struct endpoint host = to_endpoint(take_address(line, false), 0);

	check_usable(line, host);
	return host;
}

static uint16_t to_port(struct words *line, const char *text)
{
	unsigned int port;

	if (!parse_number(text, UINT16_MAX, &port) || !port)
		fail(line, "\"%s\" is not a port from 1 to 65535", text);
	return port;
}

static struct endpoint take_endpoint(struct words *line)
{
	const char *word = take_word(line, "an address and port");
	const char *colon = strrchr(word, ':');
	bool bracketed = colon && *word == '[' && colon[-1] == ']';
	struct endpoint endpoint;
	struct address address;

	if (!colon || !parse_address(word + bracketed, colon - word - 2 * bracketed, &address) ||
	    address.size != (bracketed ? sizeof(struct in6_addr) : sizeof(struct in_addr)))
		fail(line, "\"%s\" is neither IPV4:PORT nor [IPV6]:PORT", word);
	endpoint = to_endpoint(address, to_port(line, colon + 1));
	if (!endpoint_is_wildcard(endpoint))
		check_usable(line, endpoint);
	return endpoint;
}

static struct prefix take_network(struct words *line)
{
	struct address address = take_exact_prefix(line);

	return (struct prefix) { to_endpoint(address, 0), address.prefix_len };
}

static uint8_t take_pm_time(struct words *line)
{
	int64_t ms = take_if(line, "forever") ? NEVER : (int64_t)take_time(line, NULL);

	for (int pm_time = 0; pm_time <= PM_TIME_FOREVER; pm_time++) {
		if (pm_time_to_ms(pm_time) == ms)
			return pm_time;
	}
	fail(line, "the protocol can state only %s",
	     "0, steps of 250ms up to 31750ms, 128s to 254s, and forever");
}

static void read_version(struct config *config, struct words *line)
{
	if (!take_if(line, FORMAT_VERSION))
		fail(line, "version \"%s\" is unknown; this program reads %s",
		     take_word(line, "the version"), FORMAT_VERSION);
}

static void read_timeout(struct config *config, struct words *line)
{
	config->timeout_ms = take_time_within(line, 50, 1000, NULL);
}

static void read_silence(struct config *config, struct words *line)
{
	config->silence_ms = take_time_within(line, 0, 86400000, NULL);
}

static void read_lease(struct config *config, struct words *line)
{
	config->lease_ms = take_time_within(line, 300, MAX_LEASE_MS, NULL);
}

static void read_cache(struct config *config, struct words *line)
{
	config->pm_time = take_pm_time(line);
}

static void read_map(struct config *config, struct words *line)
{
	struct map_rule rule = { .service = take_endpoint(line), .pm_time = -1 };

	take_keyword(line, "to");
	do {
		if (rule.target_count == MAX_TARGETS)
			fail(line, "more than %d targets", MAX_TARGETS);
		rule.targets[rule.target_count] = take_endpoint(line);
		check_family(line, rule.service, rule.targets[rule.target_count++]);
		if (take_if(line, "cache"))
			rule.pm_time = take_pm_time(line);
	} while (has_word(line) && rule.pm_time < 0);

	for (unsigned int i = 0; i < config->map_count; i++) {
		if (endpoint_equal(config->maps[i].service, rule.service))
			fail(line, "%s is mapped twice; list its targets on one line",
			     endpoint_text(rule.service).text);
	}
	check_rule_limit(line, config->map_count);
	config->maps[config->map_count++] = rule;
}

static void read_ask(struct config *config, struct words *line)
{
	struct ask_rule rule = { .mapper = take_host(line) };

	take_keyword(line, "for");
	rule.destinations = take_network(line);
	check_family(line, rule.mapper, rule.destinations.base);
	check_rule_limit(line, config->ask_count);
	config->asks[config->ask_count++] = rule;
}

static void read_register(struct config *config, struct words *line)
{
	struct register_rule rule = { .address = take_host(line) };

	take_keyword(line, "at");
	rule.mapper = take_host(line);
	for (;;) {
		if (!rule.service.family && take_if(line, "as"))
			rule.service = take_host(line);
		else if (!rule.port && take_if(line, "port"))
			rule.port = to_port(line, take_word(line, "a port"));
		else
			break;
	}
	if (!rule.service.family)
		rule.service = rule.address;
	check_family(line, rule.address, rule.mapper);
	check_family(line, rule.address, rule.service);
	check_rule_limit(line, config->register_count);
	config->registers[config->register_count++] = rule;
}

static void read_allow(struct config *config, struct words *line)
{
	struct allow_rule rule = { .servers = take_network(line) };

	rule.services.base.family = rule.servers.base.family;
	if (take_if(line, "for"))
		rule.services = take_network(line);
	check_family(line, rule.servers.base, rule.services.base);
	check_rule_limit(line, config->allow_count);
	config->allows[config->allow_count++] = rule;
}

static const struct statement {
	const char *keyword;
	void (*read)(struct config *config, struct words *line);
	bool may_repeat;
} statements[] = {
	{ "version", read_version, false },
	{ "timeout", read_timeout, false },
	{ "remember-silence", read_silence, false },
	{ "lease", read_lease, false },
	{ "cache", read_cache, false },
	{ "map", read_map, true },
	{ "ask", read_ask, true },
	{ "register", read_register, true },
	{ "allow", read_allow, true },
};

static size_t take_statement(struct words *line)
{
	for (size_t i = 0; i < ARRAY_SIZE(statements); i++) {
		if (take_if(line, statements[i].keyword))
			return i;
	}
	fail(line, "\"%s\" is no keyword; see rdmapmd.conf(5)", *line->next);
}

void config_read_lines(struct config *config, struct line_reader *reader)
{
	bool seen[ARRAY_SIZE(statements)] = {};
	struct words line;

	/* The default leaves 100 ms of a second for the kernel and the scheduler. */
	config->timeout_ms = 900;
	config->silence_ms = 60000;
	config->lease_ms = 6000;

	while (next_line(reader, &line)) {
		size_t i = take_statement(&line);

		if (seen[i] && !statements[i].may_repeat)
			fail(&line, "\"%s\" is set twice", statements[i].keyword);
		seen[i] = true;
		statements[i].read(config, &line);
		take_end(&line);
	}
}
