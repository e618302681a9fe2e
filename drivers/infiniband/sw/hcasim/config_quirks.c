// SPDX-License-Identifier: GPL-2.0
/* The configfs directory hcas/NAME/quirks. Every quirk may change while the HCA is enabled. */

#include <linux/module.h>

#include "config.h"
#include "hcasim.h"

#define MAX_SPIN_US	(10 * USEC_PER_MSEC)
#define MAX_MS		(3600 * MSEC_PER_SEC)

static struct hcasim_hca *hcasim_quirks_hca(struct config_item *item)
{
	return container_of(to_config_group(item), struct hcasim_quirks_item, group)->hca;
}

static int hcasim_get_quirk(struct config_item *item, size_t offset)
{
	int value;

	mutex_lock(&hcasim_lock);
	value = *(int *)((u8 *)&hcasim_quirks_hca(item)->quirks + offset);
	mutex_unlock(&hcasim_lock);
	return value;
}

static void hcasim_set_quirk(struct config_item *item, size_t offset, int value)
{
	struct hcasim_quirks quirks;

	mutex_lock(&hcasim_lock);
	quirks = hcasim_quirks_hca(item)->quirks;
	*(int *)((u8 *)&quirks + offset) = value;
	hcasim_quirks_set(hcasim_quirks_hca(item), &quirks);
	mutex_unlock(&hcasim_lock);
}

static int hcasim_quirk_number_store(struct config_item *item, size_t offset, const char *page,
				     int max)
{
	int value, err = hcasim_parse_number(page, 0, max, &value);

	if (!err)
		hcasim_set_quirk(item, offset, value);
	return err;
}

#define QUIRK(name) offsetof(struct hcasim_quirks, name)

#define NUMBER_FILE(name, max)									\
static const size_t name##_offset = QUIRK(name);						\
static ssize_t hcasim_quirk_##name##_show(struct config_item *item, char *page)			\
{												\
	return sprintf(page, "%d\n", hcasim_get_quirk(item, name##_offset));			\
}												\
static ssize_t hcasim_quirk_##name##_store(struct config_item *item, const char *page,		\
					   size_t length)					\
{												\
	return hcasim_quirk_number_store(item, name##_offset, page, max) ?: length;		\
}

NUMBER_FILE(ah_spin_us, MAX_SPIN_US)
NUMBER_FILE(always_vlan, 1)
NUMBER_FILE(grh_required, 1)
NUMBER_FILE(id_map_ms, MAX_MS)
NUMBER_FILE(junk, 1)
NUMBER_FILE(no_comm_est, 1)
NUMBER_FILE(no_network_type, 1)
NUMBER_FILE(no_port_events, 1)
NUMBER_FILE(no_smac, 1)
NUMBER_FILE(no_src_qp, 1)
NUMBER_FILE(one_pkey, 1)
NUMBER_FILE(strict_mtu, 1)

static const char *const byte_lens[] = {
	[HCASIM_LEN_EXACT] = "exact",
	[HCASIM_LEN_NO_GRH] = "no_grh",
	[HCASIM_LEN_ARBITRARY] = "arbitrary",
};

static ssize_t hcasim_quirk_byte_len_show(struct config_item *item, char *page)
{
	return sprintf(page, "%s\n", byte_lens[hcasim_get_quirk(item, QUIRK(byte_len))]);
}

static ssize_t hcasim_quirk_byte_len_store(struct config_item *item, const char *page,
					   size_t length)
{
	int value = sysfs_match_string(byte_lens, page);

	if (value < 0)
		return value;
	hcasim_set_quirk(item, QUIRK(byte_len), value);
	return length;
}

static ssize_t hcasim_quirk_profile_show(struct config_item *item, char *page)
{
	const struct hcasim_profile *profile = hcasim_profiles;

	mutex_lock(&hcasim_lock);
	while (profile->name &&
	       memcmp(&profile->quirks, &hcasim_quirks_hca(item)->quirks, sizeof(profile->quirks)))
		profile++;
	mutex_unlock(&hcasim_lock);
	return sprintf(page, "%s\n", profile->name ?: "custom");
}

static ssize_t hcasim_quirk_profile_store(struct config_item *item, const char *page, size_t length)
{
	const struct hcasim_profile *profile = hcasim_profiles;

	while (profile->name && !sysfs_streq(profile->name, page))
		profile++;
	if (!profile->name)
		return -EINVAL;
	mutex_lock(&hcasim_lock);
	hcasim_quirks_set(hcasim_quirks_hca(item), &profile->quirks);
	mutex_unlock(&hcasim_lock);
	return length;
}

static ssize_t hcasim_quirk_fail_ahs_show(struct config_item *item, char *page)
{
	struct hcasim_ah_fault *fault = &hcasim_quirks_hca(item)->ah_fault;
	u64 created, failed, irqs_off;

	spin_lock_irq(&fault->lock);
	created = fault->created;
	failed = fault->failed;
	irqs_off = fault->irqs_off;
	spin_unlock_irq(&fault->lock);
	return sprintf(page, "failed %llu created %llu irqs_off %llu\n", failed, created, irqs_off);
}

/* Takes "ERRNO count N" to fail N address handles, or "ERRNO ms N" to fail all for N ms. */
static ssize_t hcasim_quirk_fail_ahs_store(struct config_item *item, const char *page,
					   size_t length)
{
	char error_word[8], unit[8];
	int error, amount, start, err;
	bool timed;

	if (sscanf(page, "%7s %7s%n", error_word, unit, &start) != 2)
		return -EINVAL;
	timed = !strcmp(unit, "ms");
	if (!timed && strcmp(unit, "count"))
		return -EINVAL;
	err = hcasim_parse_number(error_word, 1, MAX_ERRNO, &error) ?:
	      hcasim_parse_number(skip_spaces(page + start), 0, timed ? MAX_MS : INT_MAX, &amount);
	if (err)
		return err;
	hcasim_ah_fault_set(&hcasim_quirks_hca(item)->ah_fault, -error, timed ? 0 : amount,
			    timed ? amount : 0);
	return length;
}

CONFIGFS_ATTR(hcasim_quirk_, ah_spin_us);
CONFIGFS_ATTR(hcasim_quirk_, always_vlan);
CONFIGFS_ATTR(hcasim_quirk_, byte_len);
CONFIGFS_ATTR(hcasim_quirk_, fail_ahs);
CONFIGFS_ATTR(hcasim_quirk_, grh_required);
CONFIGFS_ATTR(hcasim_quirk_, id_map_ms);
CONFIGFS_ATTR(hcasim_quirk_, junk);
CONFIGFS_ATTR(hcasim_quirk_, no_comm_est);
CONFIGFS_ATTR(hcasim_quirk_, no_network_type);
CONFIGFS_ATTR(hcasim_quirk_, no_port_events);
CONFIGFS_ATTR(hcasim_quirk_, no_smac);
CONFIGFS_ATTR(hcasim_quirk_, no_src_qp);
CONFIGFS_ATTR(hcasim_quirk_, one_pkey);
CONFIGFS_ATTR(hcasim_quirk_, profile);
CONFIGFS_ATTR(hcasim_quirk_, strict_mtu);

static struct configfs_attribute *quirk_attrs[] = {
	&hcasim_quirk_attr_ah_spin_us,
	&hcasim_quirk_attr_always_vlan,
	&hcasim_quirk_attr_byte_len,
	&hcasim_quirk_attr_fail_ahs,
	&hcasim_quirk_attr_grh_required,
	&hcasim_quirk_attr_id_map_ms,
	&hcasim_quirk_attr_junk,
	&hcasim_quirk_attr_no_comm_est,
	&hcasim_quirk_attr_no_network_type,
	&hcasim_quirk_attr_no_port_events,
	&hcasim_quirk_attr_no_smac,
	&hcasim_quirk_attr_no_src_qp,
	&hcasim_quirk_attr_one_pkey,
	&hcasim_quirk_attr_profile,
	&hcasim_quirk_attr_strict_mtu,
	NULL
};

const struct config_item_type hcasim_quirks_type = {
	.ct_attrs = quirk_attrs,
	.ct_owner = THIS_MODULE,
};
