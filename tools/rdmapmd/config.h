/* SPDX-License-Identifier: GPL-2.0 */
/* The configuration file; rdmapmd.conf(5) describes it. */
#ifndef RDMAPMD_CONFIG_H
#define RDMAPMD_CONFIG_H

#include <stdio.h>

#include "address.h"

#define CONFIG_MAX_SIZE	(1024 * 1024)
#define MAX_RULES	256
#define MAX_TARGETS	32

struct line_reader;

/* A line "map SERVICE to TARGET...". @pm_time is negative if the line has no "cache". */
struct map_rule {
	struct endpoint service;
	struct endpoint targets[MAX_TARGETS];
	unsigned int target_count;
	int pm_time;
};

/* A line "ask MAPPER for DESTINATIONS". */
struct ask_rule {
	struct endpoint mapper;
	struct prefix destinations;
};

/* A line "register ADDRESS at MAPPER as SERVICE port PORT". Port 0 stands for all ports. */
struct register_rule {
	struct endpoint address;
	struct endpoint mapper;
	struct endpoint service;
	unsigned int port;	/* an int, so that the struct has no padding for memcmp() */
};

/* A line "allow SERVERS for SERVICES". */
struct allow_rule {
	struct prefix servers;
	struct prefix services;
};

struct config {
	unsigned int timeout_ms;
	unsigned int silence_ms;
	unsigned int lease_ms;
	uint8_t pm_time;
	unsigned int map_count, ask_count, register_count, allow_count;
	struct map_rule maps[MAX_RULES];
	struct ask_rule asks[MAX_RULES];
	struct register_rule registers[MAX_RULES];
	struct allow_rule allows[MAX_RULES];
};

struct config_error {
	unsigned int line;
	char cause[200];
};

/* Returns a configuration that the caller frees, or NULL after filling in @error. */
struct config *config_parse(const char *bytes, size_t len, struct config_error *error);

/* The part of config_parse() that interprets the lines. It calls die() at the first error. */
void config_read_lines(struct config *config, struct line_reader *reader);

/* Print the configuration as a file that parses to the same settings. */
void config_print(const struct config *config, FILE *out);

#endif /* RDMAPMD_CONFIG_H */
