// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the cases of scripted_rnic, and keeps the journal that they check. Reading
 * /proc/scripted_rnic runs the cases and returns their results as TAP.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

#include "rnic_habits.h"
#include "rnic_harness.h"
#include "tap.h"

static char *netdev = "";
module_param(netdev, charp, 0444);
MODULE_PARM_DESC(netdev, "The interface of the device");

static char *address = "";
module_param(address, charp, 0444);
MODULE_PARM_DESC(address, "An IPv4 address of that interface");

static bool habits;
module_param(habits, bool, 0444);
MODULE_PARM_DESC(habits, "Take the habits that rnic_habits was loaded with, and run their cases");

static const struct rnic_suite * const plain_suites[] = { &iw_cm_suite, &rdma_cm_suite, NULL };
static const struct rnic_suite * const habit_suites[] = { &habit_suite, NULL };
static const struct rnic_suite * const *suites = plain_suites;

/**
 * struct run - the case that is running
 * @out: takes its diagnostics
 * @task: runs it
 * @failed: its verdict so far
 */
static struct run {
	struct seq_file *out;
	struct task_struct *task;
	bool failed;
} run;

static DEFINE_MUTEX(run_lock);

static char journal[256];
static DEFINE_SPINLOCK(journal_lock);
static DECLARE_WAIT_QUEUE_HEAD(journal_waiters);

void rnic_journal_add(const char *fmt, ...)
{
	unsigned long flags;
	va_list args;
	size_t len;

	spin_lock_irqsave(&journal_lock, flags);
	if (journal[0])
		strlcat(journal, ", ", sizeof(journal));
	len = strlen(journal);
	va_start(args, fmt);
	vscnprintf(journal + len, sizeof(journal) - len, fmt, args);
	va_end(args);
	spin_unlock_irqrestore(&journal_lock, flags);
	wake_up(&journal_waiters);
}

static bool rnic_journal_has(size_t len)
{
	bool has;

	spin_lock_irq(&journal_lock);
	has = strlen(journal) >= len;
	spin_unlock_irq(&journal_lock);
	return has;
}

/* Empties the journal, into @text unless that is NULL. */
static void rnic_journal_take(char *text)
{
	spin_lock_irq(&journal_lock);
	if (text)
		memcpy(text, journal, sizeof(journal));
	journal[0] = 0;
	spin_unlock_irq(&journal_lock);
}

void rnic_expect(const char *file, int line, const char *want)
{
	char got[sizeof(journal)];

	if (*want)
		wait_event_timeout(journal_waiters, rnic_journal_has(strlen(want)),
				   TIMEOUT_JIFFIES);
	else
		msleep(QUIET_MS);
	rnic_journal_take(got);
	if (!strcmp(got, want))
		return;
	tap_diagnose(run.out, "%s:%d: \"%s\", not \"%s\"", kbasename(file), line, got, want);
	run.failed = true;
}

bool rnic_check_eq(const char *file, int line, const char *what, long got, long want)
{
	if (got == want)
		return true;
	tap_diagnose(run.out, "%s:%d: %s is %ld, not %ld", kbasename(file), line, what, got, want);
	run.failed = true;
	return false;
}

bool rnic_case_has_failed(void)
{
	return run.failed;
}

bool rnic_on_case_stack(void)
{
	return current == run.task;
}

void rnic_script(const struct scripted_event *events, int result)
{
	rnic->events = events;
	rnic->result = result;
}

void rnic_add_event(const char *name, int status, const char *fault)
{
	if (status)
		rnic_journal_add("%s %pe%s", name, ERR_PTR(status), fault);
	else
		rnic_journal_add("%s%s", name, fault);
}

const char *rnic_cm_event_name(enum rdma_cm_event_type type)
{
	static const char * const names[] = {
		[RDMA_CM_EVENT_ADDR_RESOLVED] = "ADDR_RESOLVED",
		[RDMA_CM_EVENT_ROUTE_RESOLVED] = "ROUTE_RESOLVED",
		[RDMA_CM_EVENT_CONNECT_REQUEST] = "CONNECT_REQUEST",
		[RDMA_CM_EVENT_CONNECT_ERROR] = "CONNECT_ERROR",
		[RDMA_CM_EVENT_UNREACHABLE] = "UNREACHABLE",
		[RDMA_CM_EVENT_REJECTED] = "REJECTED",
		[RDMA_CM_EVENT_ESTABLISHED] = "ESTABLISHED",
		[RDMA_CM_EVENT_DISCONNECTED] = "DISCONNECTED",
	};

	return type < ARRAY_SIZE(names) && names[type] ? names[type] : rdma_event_msg(type);
}

bool rnic_idle(void)
{
	return true;
}

void rnic_replace_device(void)
{
	rnic_reset();
	rnic_unregister();
	CHECK_EQ(rnic_register(netdev, address), 0);
}

static void rnic_finish_case(const struct rnic_suite *suite)
{
	unsigned int i;

	EXPECT("");
	/* Without a CLOSE, destroying the id of a failed case might wait for ever. */
	if (run.failed)
		rnic_raise(EVENTS(CLOSE(0)));
	suite->end();
	CHECK_EQ(rnic_wait_qp_unused(), true);
	EXPECT("");
	for (i = 0; i < rnic->requests; i++)
		CHECK_EQ(atomic_read(&rnic->answers[i]), 1);
	rnic_reset();
}

static size_t rnic_count_cases(void)
{
	size_t count = 0, i;

	for (i = 0; suites[i]; i++)
		count += suites[i]->count;
	return count;
}

static void rnic_run_case(struct seq_file *out, const struct rnic_suite *suite,
			  const struct rnic_case *c, size_t number)
{
	mutex_lock(&run_lock);
	run = (struct run) { .out = out, .task = current };
	if (suite->begin)
		suite->begin();
	if (c->prepare())
		c->body();
	rnic_finish_case(suite);
	tap_result(out, number, !run.failed, c->name);
	mutex_unlock(&run_lock);
}

static int rnic_show_case(struct seq_file *out, void *item)
{
	const struct rnic_suite * const *suite = suites;
	size_t pos = *(loff_t *)item, index = pos;

	if (!pos)
		tap_begin(out, rnic_count_cases());
	for (; index >= (*suite)->count; suite++)
		index -= (*suite)->count;
	rnic_run_case(out, *suite, &(*suite)->cases[index], pos + 1);
	return 0;
}

static void *rnic_first_case(struct seq_file *out, loff_t *pos)
{
	return *pos < rnic_count_cases() ? pos : NULL;
}

/* One case for each read: seq_file would run one again whose text did not fit. */
static void *rnic_next_case(struct seq_file *out, void *item, loff_t *pos)
{
	++*pos;
	return NULL;
}

static void rnic_stop_cases(struct seq_file *out, void *item)
{
}

static const struct seq_operations case_ops = {
	.start = rnic_first_case,
	.next = rnic_next_case,
	.stop = rnic_stop_cases,
	.show = rnic_show_case,
};

static int __init scripted_rnic_init(void)
{
	int ret = rnic_register(netdev, address);

	if (ret)
		return ret;
	if (habits) {
		suites = habit_suites;
		ret = rnic_habits_attach(&rnic->ibdev);
	}
	if (!ret && !proc_create_seq(KBUILD_MODNAME, 0400, NULL, &case_ops))
		ret = -ENOMEM;
	if (ret)
		rnic_unregister();
	return ret;
}

static void __exit scripted_rnic_exit(void)
{
	remove_proc_entry(KBUILD_MODNAME, NULL);
	/* The driver may still hold a listener that no case has made. */
	rnic_reset();
	rnic_unregister();
}

module_init(scripted_rnic_init);
module_exit(scripted_rnic_exit);
MODULE_DESCRIPTION("A scripted iWARP device, and tests of iw_cm and rdma_cm on it");
MODULE_LICENSE("GPL");
