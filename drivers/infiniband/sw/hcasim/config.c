// SPDX-License-Identifier: GPL-2.0
/* The top directory in configfs, and the parsing of values that are written to attributes. */

#include <linux/ctype.h>
#include <linux/module.h>

#include "capture.h"
#include "config.h"
#include "hcasim.h"

/*
 * The characters are limited because ib_core would treat a % as a format, and because the
 * "cable" attribute names its switch in a single word.
 */
int hcasim_check_name(const char *name)
{
	if (strlen(name) >= IB_DEVICE_NAME_MAX)
		return -ENAMETOOLONG;
	for (; *name; name++)
		if (!isalnum(*name) && !strchr("_-.", *name))
			return -EINVAL;
	return 0;
}

/* Parses a single word, which may be empty and may be followed by a newline. */
int hcasim_parse_word(const char *page, char *word, size_t size)
{
	size_t length = strcspn(page, " \t\n");

	if (*skip_spaces(page + length))
		return -EINVAL;
	if (length >= size)
		return -ENAMETOOLONG;
	memcpy(word, page, length);
	word[length] = '\0';
	return 0;
}

int hcasim_parse_number(const char *page, int min, int max, int *number)
{
	int err = kstrtoint(page, 0, number);

	return err ?: *number < min || *number > max ? -ERANGE : 0;
}

/* Parses "SWITCH/PORT", or an empty line. */
int hcasim_parse_cable_end(const char *page, struct hcasim_cable_end *end)
{
	int err = hcasim_parse_word(page, end->switch_name, sizeof(end->switch_name));
	char *number = end->switch_name;

	end->port_num = 0;
	if (err || !*number)
		return err;
	strsep(&number, "/");
	return number ? hcasim_parse_number(number, 1, HCASIM_SWITCH_PORTS, &end->port_num) :
			-EINVAL;
}

static const char *const capture_modes[] = {
	[HCASIM_CAPTURE_OFF] = "off",
	[HCASIM_CAPTURE_GMPS] = "gmps",
	[HCASIM_CAPTURE_ALL] = "all",
};

static ssize_t hcasim_top_capture_show(struct config_item *item, char *page)
{
	enum hcasim_capture_mode mode;

	mutex_lock(&hcasim_lock);
	mode = hcasim_capture_mode();
	mutex_unlock(&hcasim_lock);
	return sprintf(page, "%s\n", capture_modes[mode]);
}

static ssize_t hcasim_top_capture_store(struct config_item *item, const char *page, size_t count)
{
	int err, mode = sysfs_match_string(capture_modes, page);

	if (mode < 0)
		return mode;
	mutex_lock(&hcasim_lock);
	err = hcasim_capture_set_mode(mode);
	mutex_unlock(&hcasim_lock);
	return err ?: count;
}

static ssize_t hcasim_top_pcap_read(struct config_item *item, void *buffer, size_t size)
{
	ssize_t result;

	mutex_lock(&hcasim_lock);
	result = hcasim_capture_read(buffer, size);
	mutex_unlock(&hcasim_lock);
	return result;
}

CONFIGFS_ATTR(hcasim_top_, capture);

/* The capture contains payloads, so only root may read it. */
static struct configfs_bin_attribute hcasim_top_attr_pcap = {
	.cb_attr = { .ca_name = "pcap", .ca_mode = 0400, .ca_owner = THIS_MODULE },
	.read = hcasim_top_pcap_read,
};

static struct configfs_attribute *top_attrs[] = { &hcasim_top_attr_capture, NULL };
static struct configfs_bin_attribute *top_bin_attrs[] = { &hcasim_top_attr_pcap, NULL };

static const struct config_item_type top_type = {
	.ct_attrs = top_attrs,
	.ct_bin_attrs = top_bin_attrs,
	.ct_owner = THIS_MODULE,
};

static struct configfs_subsystem subsystem;
static struct config_group faults, hcas, switches;

static void hcasim_config_add_group(struct config_group *group, const char *name,
				    const struct config_item_type *type)
{
	config_group_init_type_name(group, name, type);
	configfs_add_default_group(group, &subsystem.su_group);
}

int hcasim_config_init(void)
{
	config_group_init_type_name(&subsystem.su_group, "hcasim", &top_type);
	mutex_init(&subsystem.su_mutex);
	hcasim_config_add_group(&faults, "faults", &hcasim_faults_type);
	hcasim_config_add_group(&hcas, "hcas", &hcasim_hcas_type);
	hcasim_config_add_group(&switches, "switches", &hcasim_switches_type);
	return configfs_register_subsystem(&subsystem);
}

void hcasim_config_exit(void)
{
	configfs_unregister_subsystem(&subsystem);
}
