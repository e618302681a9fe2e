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

/* "map SERVICE to TARGET..."; without a time of its own, @pm_time is negative. */
struct map_rule {
	struct endpoint service;
	struct endpoint targets[MAX_TARGETS];
	unsigned int target_count;
	int pm_time;
};

/* "ask MAPPER for DESTINATIONS" */
struct ask_rule {
	struct endpoint mapper;
	struct prefix destinations;
};

/* "register ADDRESS at MAPPER as SERVICE port PORT"; port 0 stands for all. */
struct register_rule {
	struct endpoint address;
	struct endpoint mapper;
	struct endpoint service;
	unsigned int port;	/* wide, so that no padding keeps two rules from comparing equal */
};

/* "allow SERVERS for SERVICES" */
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

/* Returns settings to free(), or NULL and fills @error. */
struct config *config_parse(const char *bytes, size_t len, struct config_error *error);

/* Its inner part, which calls die() at a mistake. */
void config_read_lines(struct config *config, struct line_reader *reader);

/* As a file that means the same. */
void config_print(const struct config *config, FILE *out);

#endif /* RDMAPMD_CONFIG_H */
