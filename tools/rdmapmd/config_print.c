// SPDX-License-Identifier: GPL-2.0
/* Print a configuration with all its defaults, for rdmapmd --check. */
#include "config.h"
#include "datagram.h"

static void print_cache(FILE *out, int pm_time)
{
	if (pm_time == PM_TIME_FOREVER)
		fputs("cache forever", out);
	else
		fprintf(out, "cache %dms", (int)pm_time_to_ms(pm_time));
}

static void print_address(FILE *out, const char *before, struct endpoint address)
{
	fprintf(out, "%s %s", before, endpoint_text(address).text);
}

static void print_prefix(FILE *out, const char *before, struct prefix prefix)
{
	print_address(out, before, prefix.base);
	fprintf(out, "/%u", prefix.len);
}

void config_print(const struct config *config, FILE *out)
{
	fprintf(out, "version 1\ntimeout %ums\nremember-silence %ums\nlease %ums\n",
		config->timeout_ms, config->silence_ms, config->lease_ms);
	print_cache(out, config->pm_time);

	for (unsigned int i = 0; i < config->map_count; i++) {
		const struct map_rule *rule = &config->maps[i];

		print_address(out, "\nmap", rule->service);
		for (unsigned int target = 0; target < rule->target_count; target++)
			print_address(out, target ? "" : " to", rule->targets[target]);
		if (rule->pm_time >= 0) {
			fputc(' ', out);
			print_cache(out, rule->pm_time);
		}
	}
	for (unsigned int i = 0; i < config->ask_count; i++) {
		print_address(out, "\nask", config->asks[i].mapper);
		print_prefix(out, " for", config->asks[i].destinations);
	}
	for (unsigned int i = 0; i < config->register_count; i++) {
		const struct register_rule *rule = &config->registers[i];

		print_address(out, "\nregister", rule->address);
		print_address(out, " at", rule->mapper);
		print_address(out, " as", rule->service);
		if (rule->port)
			fprintf(out, " port %u", rule->port);
	}
	for (unsigned int i = 0; i < config->allow_count; i++) {
		print_prefix(out, "\nallow", config->allows[i].servers);
		print_prefix(out, " for", config->allows[i].services);
	}
	fputc('\n', out);
}
