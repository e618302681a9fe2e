// SPDX-License-Identifier: GPL-2.0
/* Filter expressions that select ids, with the syntax of ss(8). The parser builds a tree. */
#include <stdlib.h>
#include <string.h>

#include "id_info.h"
#include "prefix.h"

/* The results of a comparison, as bits, so that "le" is BELOW | EQUAL. */
enum order { BELOW = 1, EQUAL = 2, ABOVE = 4 };

struct filter {
	bool (*test)(const struct filter *filter, const struct id_info *id_info);
	struct filter *left, *right;
	struct address prefix;
	struct link link;
	const char *name;
	uint32_t number;
	unsigned int orders;
};

static const char * const states[] = {
	"bound", "listening", "resolving-addr", "resolving-service", "addr-resolved",
	"resolving-route", "route-resolved", "connecting", "responded", "requested", "accepted",
	"established", "disconnected", "failed", "removed", "destroyed",
};

bool filter_matches(const struct filter *filter, const struct id_info *id_info)
{
	return !filter || filter->test(filter, id_info);
}

static bool match_and(const struct filter *filter, const struct id_info *id_info)
{
	return filter_matches(filter->left, id_info) && filter_matches(filter->right, id_info);
}

static bool match_or(const struct filter *filter, const struct id_info *id_info)
{
	return filter_matches(filter->left, id_info) || filter_matches(filter->right, id_info);
}

static bool match_not(const struct filter *filter, const struct id_info *id_info)
{
	return !filter_matches(filter->left, id_info);
}

static bool in_prefix(const struct address *prefix, const struct address *address)
{
	return prefix->size == address->size &&
	       prefix_equal(prefix->bytes, address->bytes, prefix->prefix_len);
}

static bool match_src(const struct filter *filter, const struct id_info *id_info)
{
	return in_prefix(&filter->prefix, &id_info->local.address);
}

static bool match_dst(const struct filter *filter, const struct id_info *id_info)
{
	return in_prefix(&filter->prefix, &id_info->peer.address);
}

static bool port_matches(const struct filter *filter, const struct endpoint *end)
{
	enum order order = end->port < filter->number ? BELOW :
			   end->port > filter->number ? ABOVE : EQUAL;

	return end->address.size && (filter->orders & order);
}

static bool match_sport(const struct filter *filter, const struct id_info *id_info)
{
	return port_matches(filter, &id_info->local);
}

static bool match_dport(const struct filter *filter, const struct id_info *id_info)
{
	return port_matches(filter, &id_info->peer);
}

static bool match_port(const struct filter *filter, const struct id_info *id_info)
{
	return match_sport(filter, id_info) || match_dport(filter, id_info);
}

static bool match_state(const struct filter *filter, const struct id_info *id_info)
{
	return !strcmp(filter->name, id_info->state);
}

static bool match_id(const struct filter *filter, const struct id_info *id_info)
{
	return filter->number == id_info->id;
}

static bool match_pid(const struct filter *filter, const struct id_info *id_info)
{
	return filter->number == id_info->pid;
}

static bool match_dev(const struct filter *filter, const struct id_info *id_info)
{
	return filter->number == id_info->ifindex;
}

static bool match_transport(const struct filter *filter, const struct id_info *id_info)
{
	return filter->number == id_info->transport;
}

static bool match_owner(const struct filter *filter, const struct id_info *id_info)
{
	return !strcmp(filter->name, id_info->owner);
}

static bool match_link(const struct filter *filter, const struct id_info *id_info)
{
	return !strcmp(filter->link.device, id_info->device) &&
	       (!filter->link.port || filter->link.port == id_info->port);
}

static struct filter *filter_new(struct filter filter)
{
	return memcpy(check_alloc(malloc(sizeof(filter))), &filter, sizeof(filter));
}

static struct filter *take_state(struct words *words)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(states); i++)
		if (take_if(words, states[i]))
			return filter_new((struct filter) {
				.test = match_state, .name = states[i],
			});
	die(EXIT_SYNTAX, NULL, "\"%s\" is not a state such as listening or established",
	    take_word(words, "a state"));
}

/* No id is in two states at once, so "state A state B" means "state A or state B". */
static struct filter *take_states(struct words *words)
{
	struct filter *first = take_state(words);

	if (!take_if(words, "state"))
		return first;
	return filter_new((struct filter) {
		.test = match_or, .left = first, .right = take_states(words),
	});
}

static struct filter *take_port(struct words *words, struct filter filter)
{
	static const struct {
		const char *word, *sign;
		unsigned int orders;
	} operators[] = {
		{ "eq", "=", EQUAL }, { "eq", "==", EQUAL }, { "ne", "!=", BELOW | ABOVE },
		{ "lt", "<", BELOW }, { "le", "<=", BELOW | EQUAL },
		{ "gt", ">", ABOVE }, { "ge", ">=", ABOVE | EQUAL },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(operators) && !filter.orders; i++)
		if (take_if(words, operators[i].word) || take_if(words, operators[i].sign))
			filter.orders = operators[i].orders;
	filter.orders = filter.orders ?: EQUAL;
	/* Accept a port written as ":22", as ss does. */
	if (has_word(words) && **words->next == ':')
		++*words->next;
	filter.number = take_number(words, "a port", 0, UINT16_MAX);
	return filter_new(filter);
}

static uint32_t take_transport(struct words *words)
{
	uint32_t transport;

	for (transport = 1; transport < ARRAY_SIZE(transport_names); transport++)
		if (take_if(words, transport_names[transport]))
			return transport;
	die(EXIT_SYNTAX, NULL, "\"%s\" is not a transport: infiniband, roce or iwarp",
	    take_word(words, "a transport"));
}

static struct filter *take_comparison(struct words *words)
{
	struct filter filter = {};

	if (take_if(words, "sport"))
		return take_port(words, (struct filter) { .test = match_sport });
	if (take_if(words, "dport"))
		return take_port(words, (struct filter) { .test = match_dport });
	if (take_if(words, "port"))
		return take_port(words, (struct filter) { .test = match_port });
	if (take_if(words, "src"))
		filter = (struct filter) { match_src, .prefix = take_prefix(words) };
	else if (take_if(words, "dst"))
		filter = (struct filter) { match_dst, .prefix = take_prefix(words) };
	else if (take_if(words, "dev"))
		filter = (struct filter) { match_dev, .number = take_netdev(words) };
	else if (take_if(words, "link"))
		filter = (struct filter) { match_link, .link = take_link(words, false) };
	else if (take_if(words, "transport"))
		filter = (struct filter) { match_transport, .number = take_transport(words) };
	else if (take_if(words, "owner"))
		filter = (struct filter) { match_owner, .name = take_word(words, "a name") };
	else if (take_if(words, "pid"))
		filter =
			(struct filter) { match_pid,
					   .number = take_number(words, "a pid", 1, ~0U) };
	else if (take_if(words, "id"))
		filter = (struct filter) { match_id,
					   .number = take_number(words, "an id", 1, ~0U) };
	else
		die(EXIT_SYNTAX, NULL, "\"%s\" is not a filter such as state, dst or dport",
		    take_word(words, "a filter"));
	return filter_new(filter);
}

static struct filter *take_disjunction(struct words *words);

static struct filter *take_term(struct words *words)
{
	struct filter *inner;

	if (take_if(words, "not") || take_if(words, "!"))
		return filter_new((struct filter) { .test = match_not, .left = take_term(words) });
	if (take_if(words, "exclude"))
		return filter_new((struct filter) { .test = match_not, .left = take_state(words) });
	if (take_if(words, "state"))
		return take_states(words);
	if (!take_if(words, "("))
		return take_comparison(words);
	inner = take_disjunction(words);
	take_keyword(words, ")");
	return inner;
}

static struct filter *take_conjunction(struct words *words)
{
	struct filter *first = take_term(words);

	if (!has_word(words) || !strcasecmp(*words->next, "or") || !strcmp(*words->next, ")"))
		return first;
	take_if(words, "and");
	return filter_new((struct filter) {
		match_and, .left = first, .right = take_conjunction(words),
	});
}

static struct filter *take_disjunction(struct words *words)
{
	struct filter *first = take_conjunction(words);

	if (!take_if(words, "or"))
		return first;
	return filter_new((struct filter) {
		match_or, .left = first, .right = take_disjunction(words),
	});
}

/* Users of ss quote an expression as one word, to keep the shell off its parentheses. */
static struct words split_quoted_filter(struct words *words)
{
	char *rest = *words->next++, *word;
	char **list = check_alloc(calloc(strlen(rest) + 1, sizeof(*list)));
	struct words parts = { list, list, NULL };

	while ((word = strtok_r(rest, WORD_SPACES, &rest)))
		*parts.end++ = word;
	return parts;
}

struct filter *take_filter(struct words *words)
{
	struct words parts = words->end - words->next == 1 ? split_quoted_filter(words) : *words;
	struct filter *filter = has_word(&parts) ? take_disjunction(&parts) : NULL;

	take_end(&parts);
	words->next = words->end;
	return filter;
}
