// SPDX-License-Identifier: GPL-2.0
/* Module load and unload. Each directory that is created in configfs pins the module. */

#include <linux/module.h>

#include "capture.h"
#include "config.h"
#include "roce.h"

/* See hcasim.h. */
DEFINE_MUTEX(hcasim_lock);
struct workqueue_struct *hcasim_wq;

static int __init hcasim_init(void)
{
	int err;

	/* The queue is ordered, so that a timeout cannot overtake packets that are in flight. */
	hcasim_wq = alloc_ordered_workqueue("hcasim", WQ_MEM_RECLAIM | WQ_HIGHPRI);
	if (!hcasim_wq)
		return -ENOMEM;
	err = hcasim_roce_init();
	if (err)
		goto destroy_wq;
	err = hcasim_config_init();
	if (err)
		goto exit_roce;
	return 0;

exit_roce:
	hcasim_roce_exit();
destroy_wq:
	destroy_workqueue(hcasim_wq);
	return err;
}

static void __exit hcasim_exit(void)
{
	hcasim_config_exit();
	hcasim_roce_exit();
	destroy_workqueue(hcasim_wq);
	hcasim_capture_exit();
}

module_init(hcasim_init);
module_exit(hcasim_exit);

MODULE_DESCRIPTION("Simulated InfiniBand and RoCE adapters and switches");
MODULE_LICENSE("GPL");
