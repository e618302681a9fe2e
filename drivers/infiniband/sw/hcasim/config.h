/* SPDX-License-Identifier: GPL-2.0 */
/* The files under /sys/kernel/config/hcasim, which Documentation/internals/hcasim.rst describes. */
#ifndef HCASIM_CONFIG_H
#define HCASIM_CONFIG_H

#include <linux/configfs.h>
#include <rdma/ib_verbs.h>

/* A switch's port as the user has named it. A @port_num of 0 means none. */
struct hcasim_cable_end {
	/* It has room for the port's number too, which is parsed in place. */
	char switch_name[IB_DEVICE_NAME_MAX + 8];
	int port_num;
};

/* The types of the three directories at the top level. */
extern const struct config_item_type hcasim_faults_type;
extern const struct config_item_type hcasim_hcas_type;
extern const struct config_item_type hcasim_switches_type;

/* The "quirks" directory of an HCA. It never changes. */
struct hcasim_quirks_item {
	struct config_group group;
	struct hcasim_hca *hca;
};

extern const struct config_item_type hcasim_quirks_type;

int hcasim_config_init(void);
void hcasim_config_exit(void);
int hcasim_check_name(const char *name);
int hcasim_parse_word(const char *page, char *word, size_t size);
int hcasim_parse_number(const char *page, int min, int max, int *number);
int hcasim_parse_cable_end(const char *page, struct hcasim_cable_end *end);

#endif /* HCASIM_CONFIG_H */
