// SPDX-License-Identifier: GPL-2.0
/* Parse keywords, numbers, times, addresses and prefixes. Keywords may be in any case. */
#include <arpa/inet.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>

#include "text.h"

bool has_word(const struct words *words)
{
	return words->next != words->end;
}

const char *take_word(struct words *words, const char *what)
{
	if (!has_word(words))
		die(EXIT_SYNTAX, words->where, "%s is missing", what);
	return *words->next++;
}

bool take_if(struct words *words, const char *keyword)
{
	bool found = has_word(words) && !strcasecmp(*words->next, keyword);

	words->next += found;
	return found;
}

void take_keyword(struct words *words, const char *keyword)
{
	if (take_if(words, keyword))
		return;
	if (!has_word(words))
		die(EXIT_SYNTAX, words->where, "\"%s\" is missing", keyword);
	die(EXIT_SYNTAX, words->where, "\"%s\" is where \"%s\" belongs", *words->next, keyword);
}

void take_end(struct words *words)
{
	if (has_word(words))
		die(EXIT_SYNTAX, words->where, "\"%s\" is not expected here", *words->next);
}

bool parse_number(const char *text, unsigned long max, unsigned int *number)
{
	size_t digits = strspn(text, "0123456789");
	unsigned long long value = strtoull(text, NULL, 10);

	*number = value;
	return digits && !text[digits] && value <= max;
}

/*
 * Parse a time such as 500ms, 500 ms, 2s, 1min or 0, and return it in milliseconds.
 *
 * Any other number without a unit is an error if @lacks_unit is NULL. Some stored files allow it,
 * and their parsers pass @lacks_unit: the number then means milliseconds, and the flag is set.
 */
uint64_t take_time(struct words *words, bool *lacks_unit)
{
	static const struct { const char *name; unsigned int ms; } units[] = {
		{ "ms", 1 }, { "s", 1000 }, { "min", 60000 },
	};
	const char *word = take_word(words, "a time");
	size_t digits = strspn(word, "0123456789");
	uint64_t number = strtoull(word, NULL, 10);
	bool is_number = digits && number <= UINT32_MAX;

	if (lacks_unit)
		*lacks_unit = false;
	for (size_t i = 0; is_number && i < ARRAY_SIZE(units); i++) {
		if (word[digits] ? !strcasecmp(word + digits, units[i].name) :
				   take_if(words, units[i].name))
			return number * units[i].ms;
	}
	if (!is_number || word[digits] || (number && !lacks_unit))
		die(EXIT_SYNTAX, words->where,
		    "\"%s\" is not a whole number with the unit ms, s or min", word);
	if (lacks_unit)
		*lacks_unit = true;
	return number;
}

/* As take_time(), with limits. @max_ms must be whole seconds, for the error message. */
unsigned int take_time_within(struct words *words, unsigned int min_ms, unsigned int max_ms,
			      bool *lacks_unit)
{
	uint64_t ms = take_time(words, lacks_unit);

	if (ms < min_ms || ms > max_ms)
		die(EXIT_SYNTAX, words->where, "the time is not from %ums to %us", min_ms,
		    max_ms / 1000);
	return ms;
}

/* Parse the first @length characters of @text as an IP address. */
bool parse_address(const char *text, size_t length, struct address *address)
{
	char *copy = check_alloc(strndup(text, length));
	bool v6 = strchr(copy, ':');
	bool good;

	*address = (struct address) { .size = v6 ? sizeof(struct in6_addr) :
						   sizeof(struct in_addr) };
	address->prefix_len = address->size * 8;
	good = inet_pton(v6 ? AF_INET6 : AF_INET, copy, address->bytes) == 1;
	free(copy);
	return good;
}

struct address take_address(struct words *words, bool may_have_scope)
{
	const char *word = take_word(words, "an address");
	const char *scope = may_have_scope ? strchrnul(word, '%') : strchr(word, 0);
	struct address address;

	if (!parse_address(word, scope - word, &address))
		die(EXIT_SYNTAX, words->where, "\"%s\" is not an IPv4 or IPv6 address", word);
	if (*scope) {
		address.scope = if_nametoindex(scope + 1);
		if (!address.scope)
			die(EXIT_SYNTAX, words->where, "there is no interface \"%s\"", scope + 1);
	}
	return address;
}

/* An address without a length is taken as a /32 or a /128. */
struct address take_prefix(struct words *words)
{
	const char *word = take_word(words, "a prefix");
	const char *slash = strchrnul(word, '/');
	struct address prefix;

	if (!parse_address(word, slash - word, &prefix))
		die(EXIT_SYNTAX, words->where, "\"%s\" is not a prefix such as 192.0.2.0/24", word);
	if (*slash && !parse_number(slash + 1, prefix.size * 8, &prefix.prefix_len))
		die(EXIT_SYNTAX, words->where, "the length in \"%s\" is not from 0 to %zu", word,
		    prefix.size * 8);
	return prefix;
}

/* As take_prefix(), but no bit may be set beyond the length. */
struct address take_exact_prefix(struct words *words)
{
	struct address prefix = take_prefix(words);
	unsigned int bit;

	for (bit = prefix.prefix_len; bit < prefix.size * 8; bit++)
		if (prefix.bytes[bit / 8] & (0x80 >> bit % 8))
			die(EXIT_SYNTAX, words->where, "\"%s\" has bits set beyond its length",
			    words->next[-1]);
	return prefix;
}
