// SPDX-License-Identifier: GPL-2.0
/*
 * A kernel consumer of the port mapper. Write a command to /proc/portmap_consumer,
 * in the network namespace that it is for, and read its result there. An address
 * is two words: IP and port.
 *
 *	redirects		"yes" or "no"
 *	register SERVICE REAL	"ok"
 *	unregister		all of them
 *	query LOCAL REMOTE	the verdict and the address; a mapping is reported as failed
 *	cancel LOCAL REMOTE	release many queries, each at another moment
 *	flood LOCAL REMOTE	start FLOOD queries, from so many ports, and do not wait
 *	pending			how many of those have no answer yet
 *	tally			wait for them: how many were mapped
 *	churn SERVICE REAL	register and unregister until any socket's buffer is full
 *	hardware NETDEV		make its siw device ask for mapped ports, as an RNIC does
 */
#include <linux/delay.h>
#include <linux/inet.h>
#include <linux/module.h>
#include <linux/nsproxy.h>
#include <linux/proc_fs.h>
#include <rdma/ib_verbs.h>
#include <rdma/iw_cm.h>
#include <rdma/iw_port_mapper.h>

#define MAX_SERVICES	8
#define CANCELS		200
#define CHURNS		60000
#define FLOOD		5000

/* This guards the variables below, and the flood. */
static DEFINE_MUTEX(command_lock);
static struct iw_port_service *services[MAX_SERVICES];
static unsigned int service_count;
static char result[96];

struct command {
	struct net *net;
	struct sockaddr_storage addresses[2];
	struct sockaddr *first, *second;
};

struct waiter {
	struct completion answered;
	const struct iw_port_answer *answer;
	bool released;
};

static struct flood_query {
	struct waiter waiter;
	struct iw_port_query *query;
} *flood;

static void portmap_test_take_answer(void *context, const struct iw_port_answer *answer)
{
	struct waiter *waiter = context;

	WARN_ON(waiter->answer || READ_ONCE(waiter->released));
	waiter->answer = answer;
	complete(&waiter->answered);
}

static struct iw_port_query *portmap_test_start_query(const struct command *command,
						      struct waiter *waiter)
{
	init_completion(&waiter->answered);
	return iw_port_query(command->net, command->first, command->second,
			     portmap_test_take_answer, waiter);
}

static int portmap_test_do_query(const struct command *command)
{
	static const char * const verdicts[] = {
		[IW_PORT_MAPPED] = "mapped",
		[IW_PORT_DENIED] = "denied",
		[IW_PORT_NO_ANSWER] = "no-answer",
		[IW_PORT_NO_DAEMON] = "no-daemon",
	};
	struct waiter waiter = {};
	struct iw_port_query *query = portmap_test_start_query(command, &waiter);

	if (IS_ERR(query))
		return PTR_ERR(query);
	wait_for_completion(&waiter.answered);
	snprintf(result, sizeof(result), "%s %pISpc", verdicts[waiter.answer->verdict],
		 &waiter.answer->address);
	iw_port_report(query, -ECONNREFUSED);
	iw_port_release(query);
	return 0;
}

static int portmap_test_do_cancel(const struct command *command)
{
	struct waiter *waiters = kcalloc(CANCELS, sizeof(*waiters), GFP_KERNEL);
	int i, ret = waiters ? 0 : -ENOMEM;

	for (i = 0; i < CANCELS && !ret; i++) {
		struct iw_port_query *query = portmap_test_start_query(command, &waiters[i]);

		ret = PTR_ERR_OR_ZERO(query);
		if (ret)
			break;
		if (i % 4)
			usleep_range(10 * i, 10 * i + 10);
		iw_port_release(query);
		WRITE_ONCE(waiters[i].released, true);
	}
	/* A callback that came after the release would now use poisoned memory. */
	kfree(waiters);
	return ret;
}

static int portmap_test_do_flood(const struct command *command)
{
	int i;

	if (flood)
		return -EBUSY;
	flood = kvcalloc(FLOOD, sizeof(*flood), GFP_KERNEL);
	if (!flood)
		return -ENOMEM;
	for (i = 0; i < FLOOD; i++) {
		be16_add_cpu(&((struct sockaddr_in *)command->first)->sin_port, 1);
		flood[i].query = portmap_test_start_query(command, &flood[i].waiter);
	}
	return 0;
}

static void portmap_test_do_pending(void)
{
	int i, pending = 0;

	for (i = 0; flood && i < FLOOD; i++)
		pending += !completion_done(&flood[i].waiter.answered);
	snprintf(result, sizeof(result), "%d", pending);
}

static void portmap_test_do_tally(void)
{
	int i, mapped = 0;

	for (i = 0; flood && i < FLOOD; i++) {
		if (IS_ERR(flood[i].query))
			continue;
		wait_for_completion(&flood[i].waiter.answered);
		mapped += flood[i].waiter.answer->verdict == IW_PORT_MAPPED;
		iw_port_release(flood[i].query);
	}
	kvfree(flood);
	flood = NULL;
	snprintf(result, sizeof(result), "%d", mapped);
}

static int portmap_test_do_register(const struct command *command)
{
	struct iw_port_service *service;

	if (service_count == MAX_SERVICES)
		return -ENOSPC;
	service = iw_port_register(command->net, command->first, command->second);
	if (!IS_ERR(service))
		services[service_count++] = service;
	return PTR_ERR_OR_ZERO(service);
}

static void portmap_test_unregister_down_to(unsigned int count)
{
	while (service_count > count)
		iw_port_unregister(services[--service_count]);
}

static int portmap_test_do_churn(const struct command *command)
{
	unsigned int before = service_count;
	int i, ret = 0;

	for (i = 0; i < CHURNS && !ret; i++) {
		ret = portmap_test_do_register(command);
		portmap_test_unregister_down_to(before);
		cond_resched();
	}
	return ret;
}

static int portmap_test_do_hardware(const char *name)
{
	struct net_device *ndev = dev_get_by_name(&init_net, name);
	struct ib_device *device = ndev ? ib_device_get_by_netdev(ndev, RDMA_DRIVER_SIW) : NULL;

	dev_put(ndev);
	if (!device)
		return -ENODEV;
	device->iw_driver_flags &= ~IW_F_NO_PORT_MAP;
	ib_device_put(device);
	return 0;
}

static int portmap_test_run(const char *line)
{
	struct command command = { .net = current->nsproxy->net_ns };
	char verb[16], ips[2][48], ports[2][8];
	int words = sscanf(line, "%15s %47s %7s %47s %7s", verb, ips[0], ports[0], ips[1],
			   ports[1]);
	int i;

	strscpy(result, "ok", sizeof(result));
	if (words == 1 && !strcmp(verb, "redirects")) {
		strscpy(result, iw_port_can_redirect(command.net) ? "yes" : "no", sizeof(result));
		return 0;
	}
	if (words == 1 && !strcmp(verb, "unregister")) {
		portmap_test_unregister_down_to(0);
		return 0;
	}
	if (words == 1 && !strcmp(verb, "pending")) {
		portmap_test_do_pending();
		return 0;
	}
	if (words == 1 && !strcmp(verb, "tally")) {
		portmap_test_do_tally();
		return 0;
	}
	if (words == 2 && !strcmp(verb, "hardware"))
		return portmap_test_do_hardware(ips[0]);
	for (i = 0; i < 2; i++) {
		if (words != 5 || inet_pton_with_scope(command.net, AF_UNSPEC, ips[i], ports[i],
						       &command.addresses[i]))
			return -EBADMSG;
	}
	command.first = (struct sockaddr *)&command.addresses[0];
	command.second = (struct sockaddr *)&command.addresses[1];
	if (!strcmp(verb, "register"))
		return portmap_test_do_register(&command);
	if (!strcmp(verb, "query"))
		return portmap_test_do_query(&command);
	if (!strcmp(verb, "flood"))
		return portmap_test_do_flood(&command);
	if (!strcmp(verb, "churn"))
		return portmap_test_do_churn(&command);
	return strcmp(verb, "cancel") ? -EBADMSG : portmap_test_do_cancel(&command);
}

static ssize_t portmap_test_write_command(struct file *file, const char __user *text, size_t len,
					  loff_t *at)
{
	char *line = memdup_user_nul(text, min_t(size_t, len, PAGE_SIZE));
	int ret;

	if (IS_ERR(line))
		return PTR_ERR(line);
	mutex_lock(&command_lock);
	ret = portmap_test_run(line);
	if (ret)
		snprintf(result, sizeof(result), "%pe", ERR_PTR(ret));
	mutex_unlock(&command_lock);
	kfree(line);
	return len;
}

static ssize_t portmap_test_read_result(struct file *file, char __user *text, size_t len,
					loff_t *at)
{
	ssize_t ret;

	mutex_lock(&command_lock);
	ret = simple_read_from_buffer(text, len, at, result, strlen(result));
	mutex_unlock(&command_lock);
	return ret;
}

static const struct proc_ops ops = {
	.proc_read = portmap_test_read_result,
	.proc_write = portmap_test_write_command,
	.proc_lseek = noop_llseek,
};

static int __init portmap_consumer_init(void)
{
	return proc_create(KBUILD_MODNAME, 0600, NULL, &ops) ? 0 : -ENOMEM;
}

static void __exit portmap_consumer_exit(void)
{
	remove_proc_entry(KBUILD_MODNAME, NULL);
	portmap_test_do_tally();
	portmap_test_unregister_down_to(0);
}

module_init(portmap_consumer_init);
module_exit(portmap_consumer_exit);
MODULE_DESCRIPTION("Registers and queries port mappings on command");
MODULE_LICENSE("GPL");
