// SPDX-License-Identifier: GPL-2.0
/* The configfs directories faults/NAME, each of which is one rule for fault injection. */

#include <linux/module.h>

#include "config.h"
#include "fault.h"

#define MAX_DELAY_MS	(3600 * MSEC_PER_SEC)

struct fault_item {
	struct config_item item;
	struct hcasim_fault fault;
};

static struct hcasim_fault *hcasim_to_fault(struct config_item *item)
{
	return &container_of(item, struct fault_item, item)->fault;
}

static ssize_t hcasim_fault_number_show(const int *field, char *page)
{
	int number;

	mutex_lock(&hcasim_lock);
	number = *field;
	mutex_unlock(&hcasim_lock);
	return number == HCASIM_ANY ? sprintf(page, "any\n") : sprintf(page, "%d\n", number);
}

static int hcasim_fault_number_store(int *field, const char *page, bool may_be_any, int max)
{
	int err = 0, number = HCASIM_ANY;

	if (!may_be_any || !sysfs_streq(page, "any"))
		err = hcasim_parse_number(page, 0, max, &number);
	if (err)
		return err;
	mutex_lock(&hcasim_lock);
	*field = number;
	mutex_unlock(&hcasim_lock);
	return 0;
}

#define NUMBER_FILE(name, may_be_any, max)							\
static int *hcasim_fault_##name##_field(struct config_item *item)				\
{												\
	return (void *)hcasim_to_fault(item) + offsetof(struct hcasim_fault, name);		\
}												\
static ssize_t hcasim_fault_##name##_show(struct config_item *item, char *page)			\
{												\
	return hcasim_fault_number_show(hcasim_fault_##name##_field(item), page);		\
}												\
static ssize_t hcasim_fault_##name##_store(struct config_item *item, const char *page,		\
					   size_t length)					\
{												\
	return hcasim_fault_number_store(hcasim_fault_##name##_field(item), page,		\
					 may_be_any, max) ?: length;				\
}

NUMBER_FILE(class, true, U8_MAX)
NUMBER_FILE(attribute, true, U16_MAX)
NUMBER_FILE(method, true, U8_MAX)
NUMBER_FILE(opcode, true, U8_MAX)
NUMBER_FILE(slid, true, U16_MAX)
NUMBER_FILE(dlid, true, U16_MAX)
NUMBER_FILE(copies, false, 1)
NUMBER_FILE(count, true, INT_MAX)
NUMBER_FILE(skip, false, INT_MAX)
NUMBER_FILE(delay_ms, false, MAX_DELAY_MS)

static const char *const actions[] = {
	[HCASIM_OFF] = "off",
	[HCASIM_COUNT] = "count",
	[HCASIM_DROP] = "drop",
	[HCASIM_DUPLICATE] = "duplicate",
	[HCASIM_DELAY] = "delay",
	[HCASIM_REORDER] = "reorder",
};

static ssize_t hcasim_fault_action_show(struct config_item *item, char *page)
{
	enum hcasim_action action;

	mutex_lock(&hcasim_lock);
	action = hcasim_to_fault(item)->action;
	mutex_unlock(&hcasim_lock);
	return sprintf(page, "%s\n", actions[action]);
}

static ssize_t hcasim_fault_action_store(struct config_item *item, const char *page, size_t length)
{
	int action = sysfs_match_string(actions, page);

	if (action < 0)
		return action;
	mutex_lock(&hcasim_lock);
	hcasim_fault_set_action(hcasim_to_fault(item), action);
	mutex_unlock(&hcasim_lock);
	return length;
}

static ssize_t hcasim_fault_hca_show(struct config_item *item, char *page)
{
	int length;

	mutex_lock(&hcasim_lock);
	length = sprintf(page, "%s\n", hcasim_to_fault(item)->hca);
	mutex_unlock(&hcasim_lock);
	return length;
}

static ssize_t hcasim_fault_hca_store(struct config_item *item, const char *page, size_t length)
{
	char name[IB_DEVICE_NAME_MAX];
	int err = hcasim_parse_word(page, name, sizeof(name)) ?: hcasim_check_name(name);

	if (err)
		return err;
	mutex_lock(&hcasim_lock);
	strscpy(hcasim_to_fault(item)->hca, name, sizeof(name));
	mutex_unlock(&hcasim_lock);
	return length;
}

static ssize_t hcasim_fault_hits_show(struct config_item *item, char *page)
{
	u64 hits;

	mutex_lock(&hcasim_lock);
	hits = hcasim_to_fault(item)->hits;
	mutex_unlock(&hcasim_lock);
	return sprintf(page, "%llu\n", hits);
}

CONFIGFS_ATTR(hcasim_fault_, action);
CONFIGFS_ATTR(hcasim_fault_, attribute);
CONFIGFS_ATTR(hcasim_fault_, class);
CONFIGFS_ATTR(hcasim_fault_, copies);
CONFIGFS_ATTR(hcasim_fault_, count);
CONFIGFS_ATTR(hcasim_fault_, delay_ms);
CONFIGFS_ATTR(hcasim_fault_, dlid);
CONFIGFS_ATTR(hcasim_fault_, hca);
CONFIGFS_ATTR_RO(hcasim_fault_, hits);
CONFIGFS_ATTR(hcasim_fault_, method);
CONFIGFS_ATTR(hcasim_fault_, opcode);
CONFIGFS_ATTR(hcasim_fault_, skip);
CONFIGFS_ATTR(hcasim_fault_, slid);

static struct configfs_attribute *fault_attrs[] = {
	&hcasim_fault_attr_action,
	&hcasim_fault_attr_attribute,
	&hcasim_fault_attr_class,
	&hcasim_fault_attr_copies,
	&hcasim_fault_attr_count,
	&hcasim_fault_attr_delay_ms,
	&hcasim_fault_attr_dlid,
	&hcasim_fault_attr_hca,
	&hcasim_fault_attr_hits,
	&hcasim_fault_attr_method,
	&hcasim_fault_attr_opcode,
	&hcasim_fault_attr_skip,
	&hcasim_fault_attr_slid,
	NULL
};

static void hcasim_fault_release(struct config_item *item)
{
	kfree(container_of(item, struct fault_item, item));
}

static struct configfs_item_operations fault_ops = {
	.release = hcasim_fault_release,
};

static const struct config_item_type fault_type = {
	.ct_item_ops = &fault_ops,
	.ct_attrs = fault_attrs,
	.ct_owner = THIS_MODULE,
};

static struct config_item *hcasim_fault_make(struct config_group *group, const char *name)
{
	int err = hcasim_check_name(name);
	struct fault_item *new;

	if (err)
		return ERR_PTR(err);
	new = kzalloc(sizeof(*new), GFP_KERNEL);
	if (!new)
		return ERR_PTR(-ENOMEM);
	config_item_init_type_name(&new->item, name, &fault_type);
	hcasim_fault_add(&new->fault);
	return &new->item;
}

static void hcasim_fault_drop(struct config_group *group, struct config_item *item)
{
	hcasim_fault_remove(hcasim_to_fault(item));
	config_item_put(item);
}

static struct configfs_group_operations faults_ops = {
	.make_item = hcasim_fault_make,
	.drop_item = hcasim_fault_drop,
};

const struct config_item_type hcasim_faults_type = {
	.ct_group_ops = &faults_ops,
	.ct_owner = THIS_MODULE,
};
