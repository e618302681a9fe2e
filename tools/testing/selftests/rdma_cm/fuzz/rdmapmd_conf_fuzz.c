// SPDX-License-Identifier: GPL-2.0
/* Fuzz the parser of rdmapmd's configuration file. */
#include <err.h>

#include "fake_host.h"
#include "fuzz.h"

#define SAMPLE TOP "/tools/rdmapmd/rdmapmd.conf"

static char *print(const struct config *config)
{
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	config_print(config, out);
	fclose(out);
	return text;
}

static void expect_sound(const struct config *config)
{
	EXPECT_IN(config->timeout_ms, 50, 1000);
	EXPECT_IN(config->lease_ms, 300, MAX_LEASE_MS);
	for (unsigned int i = 0; i < config->map_count; i++) {
		const struct map_rule *rule = &config->maps[i];

		EXPECT_IN(rule->target_count, 1, MAX_TARGETS);
		for (unsigned int n = 0; n < rule->target_count; n++) {
			EXPECT(rule->targets[n].port);
			EXPECT_EQ(rule->targets[n].family, rule->service.family);
		}
	}
}

bool fuzz_one(const u8 *bytes, size_t len)
{
	struct config_error error;
	struct config *config = config_parse((const char *)bytes, len, &error), *again;
	char *text;

	EXPECT_EQ(!config, !!*error.cause);
	if (!config) {
		/* An error names its line, unless the whole file cannot be decoded. */
		EXPECT_IN(error.line, !strstr(error.cause, "UTF-16"), len);
		return false;
	}
	expect_sound(config);
	text = print(config);
	again = config_parse(text, strlen(text), &error);
	EXPECT(again && !memcmp(again, config, sizeof(*config)));
	free(again);
	free(text);
	free(config);
	return true;
}

/* Read the example file that we ship, with its commented examples enabled. */
static void read_sample(char *text, size_t room)
{
	FILE *file = fopen(SAMPLE, "r");

	if (!file)
		err(EXIT_FAILURE, SAMPLE);
	text[fread(text, 1, room - 1, file)] = 0;
	fclose(file);
	for (char *line = text; (line = strstr(line, "\n#")); line++) {
		if (line[2] >= 'a' && line[2] <= 'z')
			line[1] = ' ';
	}
}

static void add_utf16(const char *text)
{
	u16 wide[128] = { 0xfeff };
	size_t count = 1;

	while (*text)
		wide[count++] = *text++;
	add_seed(wide, count * sizeof(*wide));
}

static void add_repeated(const char *start, const char *part, int count)
{
	char text[4096], *end = stpcpy(text, start);

	while (count--)
		end = stpcpy(end, part);
	add_text_seed(text);
}

void fuzz_seeds(void)
{
	char sample[4096], *printed;
	struct config *config;

	read_sample(sample, sizeof(sample));
	add_text_seed(sample);
	config = settings(sample);
	printed = print(config);
	for (char *rest = printed, *line; (line = strsep(&rest, "\n"));)
		add_text_seed(line);
	free(printed);
	free(config);

	add_text_seed("\xef\xbb\xbfmap [::]:80 to [2001:db8::a]:81 cache forever\r\n");
	add_text_seed("lease\xc2\xa0 1 min\rregister 2001:db8::2 at 2001:db8::a\r");
	add_text_seed("allow ::/0 for ::/0\nallow 0.0.0.0/0 for 0.0.0.0/0\n");
	add_utf16("allow 2001:db8::/64\r\n");
	add_repeated("map [::]:1 to", " [::]:2", MAX_TARGETS);
	add_repeated("", "allow ::\n", MAX_RULES);
}
