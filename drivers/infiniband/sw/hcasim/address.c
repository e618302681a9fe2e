// SPDX-License-Identifier: GPL-2.0
/* Address handles. As in hardware, a handle refers to its source GID only by index. */

#include <linux/delay.h>

#include "verbs.h"

bool hcasim_av_is_valid(struct ib_device *ibdev, const struct rdma_ah_attr *av)
{
	bool global = rdma_ah_get_ah_flags(av) & IB_AH_GRH;
	struct hcasim_port *port;

	if (!rdma_is_port_valid(ibdev, rdma_ah_get_port_num(av)) || rdma_ah_get_sl(av) > 15)
		return false;
	port = hcasim_port_of(ibdev, rdma_ah_get_port_num(av));
	if (hcasim_is_roce(port))
		return av->type == RDMA_AH_ATTR_TYPE_ROCE && global &&
		       av->grh.sgid_index < port->roce_gids;
	return av->type == RDMA_AH_ATTR_TYPE_IB && (!global || av->grh.sgid_index < HCASIM_GUIDS);
}

void hcasim_av_copy(struct rdma_ah_attr *to, const struct rdma_ah_attr *from)
{
	*to = *from;
	to->grh.sgid_attr = NULL;
}

/* Sets the fault, and resets its counters. */
void hcasim_ah_fault_set(struct hcasim_ah_fault *fault, int error, int count, int ms)
{
	spin_lock_irq(&fault->lock);
	fault->error = error;
	fault->count = count;
	fault->timed = ms;
	fault->until = jiffies + msecs_to_jiffies(ms);
	fault->created = 0;
	fault->failed = 0;
	fault->irqs_off = 0;
	spin_unlock_irq(&fault->lock);
}

/* Returns 0, or the errno with which the address handle being created must fail. */
static int hcasim_ah_fault_next(struct hcasim_ah_fault *fault)
{
	bool irqs_off = irqs_disabled();
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&fault->lock, flags);
	fault->timed = fault->timed && time_before(jiffies, fault->until);
	if (fault->timed || fault->failed < fault->count) {
		err = fault->error;
		fault->failed++;
	} else {
		fault->created++;
		fault->irqs_off += irqs_off;
	}
	spin_unlock_irqrestore(&fault->lock, flags);
	return err;
}

static void hcasim_busy_wait_us(unsigned int us)
{
	mdelay(us / USEC_PER_MSEC);
	udelay(us % USEC_PER_MSEC);
}

static int hcasim_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			    struct ib_udata *udata)
{
	struct hcasim_hca *hca = to_hcasim_hca(ibah->device);

	if (!hcasim_av_is_valid(ibah->device, init->ah_attr))
		return -EINVAL;
	if (!(init->flags & RDMA_CREATE_AH_SLEEPABLE))
		hcasim_busy_wait_us(READ_ONCE(hca->quirks.ah_spin_us));
	hcasim_av_copy(&to_ah(ibah)->av, init->ah_attr);
	return hcasim_ah_fault_next(&hca->ah_fault);
}

static int hcasim_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *av)
{
	*av = to_ah(ibah)->av;
	return 0;
}

static int hcasim_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	return 0;
}

const struct ib_device_ops hcasim_address_ops = {
	.create_ah = hcasim_create_ah,
	.create_user_ah = hcasim_create_ah,
	.destroy_ah = hcasim_destroy_ah,
	.query_ah = hcasim_query_ah,
	INIT_RDMA_OBJ_SIZE(ib_ah, hcasim_ah, ibah),
};
