// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "compiler.h"
#include "config.h"
#include "datagram.h"

#define FORMAT_VERSION	1
#define SEPARATORS	" \t\f\v,="
#define DIGITS		"0123456789"

/* @word is the next of the line, in lower case, or NULL at its end. */
struct parser {
	struct config *config;
	struct config_error *error;
	char *word;
	char *rest;
	unsigned int seen;
};

static __printf(2, 3) bool fail(struct parser *parser, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(parser->error->cause, sizeof(parser->error->cause), format, args);
	va_end(args);
	return false;
}

static bool expected(struct parser *parser, const char *what)
{
	if (!parser->word)
		return fail(parser, "expected %s, but the line ends", what);
	return fail(parser, "expected %s, not '%.60s'", what, parser->word);
}

static bool advance(struct parser *parser)
{
	parser->word = strtok_r(NULL, SEPARATORS, &parser->rest);
	return true;
}

static bool is_at(const struct parser *parser, const char *keyword)
{
	return parser->word && !strcmp(parser->word, keyword);
}

static bool skip(struct parser *parser, const char *keyword)
{
	return is_at(parser, keyword) && advance(parser);
}

static bool to_number(const char *text, unsigned int min, unsigned int max, unsigned int *out)
{
	if (!text || !*text || text[strspn(text, DIGITS)] || strlen(text) > 9)
		return false;
	*out = strtoul(text, NULL, 10);
	return *out >= min && *out <= max;
}

static bool to_ip(const char *text, size_t len, struct endpoint *out)
{
	char copy[INET6_ADDRSTRLEN] = {};

	*out = (struct endpoint) { .family = memchr(text, ':', len) ? AF_INET6 : AF_INET };
	return len < sizeof(copy) && inet_pton(out->family, memcpy(copy, text, len), out->ip) == 1;
}

static bool check_usable(struct parser *parser, struct endpoint address)
{
	if (endpoint_is_remote_unicast(address) && !endpoint_is_link_local(address))
		return true;
	return fail(parser, "'%s' is a wildcard, loopback, link-local, multicast or mapped address",
		    parser->word);
}

static bool take_address(struct parser *parser, struct endpoint *out)
{
	if (!parser->word || !to_ip(parser->word, strlen(parser->word), out))
		return expected(parser, "an IP address");
	return check_usable(parser, *out) && advance(parser);
}

static bool to_endpoint(const char *text, struct endpoint *out)
{
	const char *colon = text ? strrchr(text, ':') : NULL;
	unsigned int port;
	bool bracketed;

	if (!colon || !to_number(colon + 1, 1, UINT16_MAX, &port))
		return false;
	bracketed = *text == '[' && colon[-1] == ']';
	if (!to_ip(text + bracketed, colon - text - 2 * bracketed, out))
		return false;
	out->port = port;
	return bracketed == (out->family == AF_INET6);
}

static bool take_endpoint(struct parser *parser, struct endpoint *out)
{
	if (!to_endpoint(parser->word, out))
		return expected(parser, "IPV4:PORT or [IPV6]:PORT, with a port from 1 to 65535");
	return (endpoint_is_wildcard(*out) || check_usable(parser, *out)) && advance(parser);
}

static bool take_prefix(struct parser *parser, struct prefix *out)
{
	const char *slash = parser->word ? strchrnul(parser->word, '/') : NULL;
	unsigned int bits;

	if (!slash || !to_ip(parser->word, slash - parser->word, &out->base))
		return expected(parser, "a prefix such as 192.0.2.0/24");
	bits = 8 * endpoint_ip_size(out->base);
	out->len = bits;
	if (*slash && !to_number(slash + 1, 0, bits, &out->len))
		return fail(parser, "the length of '%.60s' is not from 0 to %u", parser->word,
			    bits);
	for (unsigned int bit = out->len; bit < bits; bit++) {
		if (out->base.ip[bit / 8] & 0x80 >> bit % 8)
			return fail(parser, "'%s' has bits set beyond its length", parser->word);
	}
	return advance(parser);
}

static bool take_time(struct parser *parser, uint64_t *ms)
{
	static const struct { const char *name; unsigned int ms; } units[] = {
		{ "ms", 1 }, { "s", 1000 }, { "min", 60000 },
	};
	size_t digits = parser->word ? strspn(parser->word, DIGITS) : 0;
	uint64_t number;

	if (!digits || digits > 9 || parser->word[digits] == '.')
		return expected(parser, "a whole number of ms, s or min");
	number = strtoul(parser->word, &parser->word, 10);
	if (!*parser->word)
		advance(parser);
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		*ms = number * units[i].ms;
		if (skip(parser, units[i].name))
			return true;
	}
	return !number || expected(parser, "the unit ms, s or min");
}

static bool take_time_within(struct parser *parser, unsigned int min, unsigned int max,
			     unsigned int *out)
{
	uint64_t ms = 0;

	if (!take_time(parser, &ms))
		return false;
	if (ms < min || ms > max)
		return fail(parser, "the time is not from %ums to %us", min, max / 1000);
	*out = ms;
	return true;
}

static bool take_pm_time(struct parser *parser, int *out)
{
	uint64_t ms = 0;

	*out = PM_TIME_FOREVER;
	if (skip(parser, "forever"))
		return true;
	if (!take_time(parser, &ms))
		return false;
	for (*out = 0; *out < PM_TIME_FOREVER; ++*out) {
		if ((uint64_t)pm_time_to_ms(*out) == ms)
			return true;
	}
	return fail(parser, "the protocol can state only %s",
		    "0, steps of 250ms up to 31750ms, 128s to 254s, and forever");
}

static bool check_family(struct parser *parser, struct endpoint a, struct endpoint b)
{
	return a.family == b.family || fail(parser, "the line mixes IPv4 and IPv6");
}

static bool parse_version(struct parser *parser)
{
	unsigned int version;

	if (!to_number(parser->word, FORMAT_VERSION, FORMAT_VERSION, &version))
		return expected(parser, "1, the only version that this program reads");
	return advance(parser);
}

static bool parse_timeout(struct parser *parser)
{
	return take_time_within(parser, 50, 1000, &parser->config->timeout_ms);
}

static bool parse_silence(struct parser *parser)
{
	return take_time_within(parser, 0, 86400000, &parser->config->silence_ms);
}

static bool parse_lease(struct parser *parser)
{
	return take_time_within(parser, 300, MAX_LEASE_MS, &parser->config->lease_ms);
}

static bool parse_cache(struct parser *parser)
{
	int pm_time;

	if (!take_pm_time(parser, &pm_time))
		return false;
	parser->config->pm_time = pm_time;
	return true;
}

static bool check_room(struct parser *parser, unsigned int count)
{
	return count < MAX_RULES || fail(parser, "more than %d lines of this kind", MAX_RULES);
}

static bool parse_map(struct parser *parser)
{
	struct config *config = parser->config;
	struct map_rule rule = { .pm_time = -1 };

	if (!check_room(parser, config->map_count) || !take_endpoint(parser, &rule.service))
		return false;
	if (!skip(parser, "to"))
		return expected(parser, "'to'");
	do {
		struct endpoint target;

		if (rule.target_count == MAX_TARGETS)
			return fail(parser, "more than %d targets", MAX_TARGETS);
		if (!take_endpoint(parser, &target) || !check_family(parser, rule.service, target))
			return false;
		rule.targets[rule.target_count++] = target;
	} while (parser->word && !is_at(parser, "cache"));
	if (skip(parser, "cache") && !take_pm_time(parser, &rule.pm_time))
		return false;

	for (unsigned int i = 0; i < config->map_count; i++) {
		if (endpoint_equal(config->maps[i].service, rule.service))
			return fail(parser, "%s is mapped twice; list its targets on one line",
				    endpoint_text(rule.service).text);
	}
	config->maps[config->map_count++] = rule;
	return true;
}

static bool parse_ask(struct parser *parser)
{
	struct config *config = parser->config;
	struct ask_rule rule;

	if (!check_room(parser, config->ask_count) || !take_address(parser, &rule.mapper))
		return false;
	if (!skip(parser, "for"))
		return expected(parser, "'for'");
	if (!take_prefix(parser, &rule.destinations) ||
	    !check_family(parser, rule.mapper, rule.destinations.base))
		return false;
	config->asks[config->ask_count++] = rule;
	return true;
}

static bool parse_register(struct parser *parser)
{
	struct config *config = parser->config;
	struct register_rule rule = {};
	unsigned int port = 0;

	if (!check_room(parser, config->register_count) || !take_address(parser, &rule.address))
		return false;
	if (!skip(parser, "at"))
		return expected(parser, "'at'");
	if (!take_address(parser, &rule.mapper))
		return false;
	for (;;) {
		if (!rule.service.family && skip(parser, "as")) {
			if (!take_address(parser, &rule.service))
				return false;
		} else if (!port && skip(parser, "port")) {
			if (!to_number(parser->word, 1, UINT16_MAX, &port))
				return expected(parser, "a port from 1 to 65535");
			advance(parser);
		} else {
			break;
		}
	}
	if (!rule.service.family)
		rule.service = rule.address;
	rule.port = port;
	config->registers[config->register_count++] = rule;
	return check_family(parser, rule.address, rule.mapper) &&
	       check_family(parser, rule.address, rule.service);
}

static bool parse_allow(struct parser *parser)
{
	struct config *config = parser->config;
	struct allow_rule rule = {};

	if (!check_room(parser, config->allow_count) || !take_prefix(parser, &rule.servers))
		return false;
	rule.services.base.family = rule.servers.base.family;
	if (skip(parser, "for") && !take_prefix(parser, &rule.services))
		return false;
	config->allows[config->allow_count++] = rule;
	return check_family(parser, rule.servers.base, rule.services.base);
}

static const struct statement {
	const char *keyword;
	bool (*parse)(struct parser *parser);
	bool repeats;
} statements[] = {
	{ "version", parse_version, false },
	{ "timeout", parse_timeout, false },
	{ "remember-silence", parse_silence, false },
	{ "lease", parse_lease, false },
	{ "cache", parse_cache, false },
	{ "map", parse_map, true },
	{ "ask", parse_ask, true },
	{ "register", parse_register, true },
	{ "allow", parse_allow, true },
};

static bool parse_line(struct parser *parser, char *line)
{
	*strchrnul(line, '#') = 0;
	for (char *c = line; *c; c++) {
		/* A no-break space, as pasted from a web page. */
		if (!strncmp(c, "\xc2\xa0", 2))
			memset(c, ' ', 2);
		/* The second mark of files that were joined, too. */
		if (!strncmp(c, "\xef\xbb\xbf", 3))
			memset(c, ' ', 3);
		*c = tolower((unsigned char)*c);
	}
	parser->word = strtok_r(line, SEPARATORS, &parser->rest);
	if (!parser->word)
		return true;

	for (size_t i = 0; i < ARRAY_SIZE(statements); i++) {
		if (!skip(parser, statements[i].keyword))
			continue;
		if (!statements[i].repeats && parser->seen & BIT(i))
			return fail(parser, "'%s' is set twice", statements[i].keyword);
		parser->seen |= BIT(i);
		return statements[i].parse(parser) &&
		       (!parser->word || expected(parser, "the end of the line"));
	}
	return fail(parser, "unknown keyword '%.60s'", parser->word);
}

/* @text ends with a NUL, beyond its @len bytes. */
static bool parse_lines(struct parser *parser, char *text, size_t len)
{
	for (char *line = text, *next; line < text + len; line = next) {
		char *end = line + strcspn(line, "\r\n");

		parser->error->line++;
		if (!*end && end < text + len)
			return fail(parser, "a NUL byte; save the file as UTF-8");
		next = end + (strncmp(end, "\r\n", 2) ? 1 : 2);
		*end = 0;
		if (!parse_line(parser, line))
			return false;
	}
	return true;
}

/* Copies to @text, which has room for twice *@len, as UTF-8. */
static bool decode(const char *bytes, size_t *len, char *text)
{
	size_t left = *len, room = 2 * *len;
	char *in = (char *)bytes, *out = text;
	iconv_t converter;
	bool whole;

	if (*len < 2 || (memcmp(bytes, "\xff\xfe", 2) && memcmp(bytes, "\xfe\xff", 2))) {
		memcpy(text, bytes, *len);
		return true;
	}
	converter = iconv_open("UTF-8", "UTF-16");
	if (converter == (iconv_t)-1)
		return false;
	whole = iconv(converter, &in, &left, &out, &room) != (size_t)-1;
	iconv_close(converter);
	*len = out - text;
	return whole;
}

struct config *config_parse(const char *bytes, size_t len, struct config_error *error)
{
	struct parser parser = { .config = calloc(1, sizeof(struct config)), .error = error };
	char *text = calloc(2 * len + 2, 1);
	bool parsed = false;

	*error = (struct config_error) {};
	if (len > CONFIG_MAX_SIZE) {
		fail(&parser, "the file is larger than %d bytes", CONFIG_MAX_SIZE);
	} else if (!parser.config || !text) {
		fail(&parser, "%s", strerror(ENOMEM));
	} else if (!decode(bytes, &len, text)) {
		fail(&parser, "the file begins as UTF-16, but is not; save it as UTF-8");
	} else {
		/* What is left of the second is for the kernel and the scheduler. */
		parser.config->timeout_ms = 900;
		parser.config->silence_ms = 60000;
		parser.config->lease_ms = 6000;
		parsed = parse_lines(&parser, text, len);
	}
	free(text);
	if (parsed)
		return parser.config;
	free(parser.config);
	return NULL;
}
