// SPDX-License-Identifier: GPL-2.0
/* An HCA as ib_core sees it: its registration, and the ops of the device and its ports. */

#include <linux/random.h>
#include <linux/sizes.h>

#include "roce.h"
#include "verbs.h"

#define DEFAULT_ROCE_GIDS	64
#define MAX_OBJECTS		SZ_1M
/* 4.096 us * 2^12, because an acknowledgment has to wait for the workqueue. */
#define ACK_DELAY		12

/* These objects have no state here, but ib_core requires a driver's type for each. */
struct hcasim_ucontext {
	struct ib_ucontext ibucontext;
};

struct hcasim_pd {
	struct ib_pd ibpd;
};

struct hcasim_xrcd {
	struct ib_xrcd ibxrcd;
};

static int hcasim_query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			       struct ib_udata *udata)
{
	*attr = (struct ib_device_attr) {
		.sys_image_guid = ibdev->node_guid,
		.device_cap_flags = IB_DEVICE_MEM_MGT_EXTENSIONS | IB_DEVICE_RC_RNR_NAK_GEN |
				    IB_DEVICE_PORT_ACTIVE_EVENT | IB_DEVICE_SYS_IMAGE_GUID |
				    IB_DEVICE_CURR_QP_STATE_MOD | IB_DEVICE_XRC |
				    IB_DEVICE_AUTO_PATH_MIG,
		.max_mr_size = U64_MAX,
		.page_size_cap = PAGE_SIZE,
		.max_qp = MAX_OBJECTS,
		.max_qp_wr = HCASIM_MAX_WR,
		.max_send_sge = HCASIM_MAX_SGE,
		.max_recv_sge = HCASIM_MAX_SGE,
		.max_sge_rd = HCASIM_MAX_SGE,
		.max_cq = MAX_OBJECTS,
		.max_cqe = HCASIM_MAX_CQE,
		.max_mr = MAX_OBJECTS,
		.max_pd = MAX_OBJECTS,
		.max_ah = MAX_OBJECTS,
		.max_qp_rd_atom = HCASIM_MAX_READS,
		.max_qp_init_rd_atom = HCASIM_MAX_READS,
		.max_res_rd_atom = HCASIM_MAX_READS * MAX_OBJECTS,
		.atomic_cap = IB_ATOMIC_NONE,
		.max_mcast_grp = HCASIM_MULTICAST_LIDS,
		.max_mcast_qp_attach = MAX_OBJECTS,
		.max_total_mcast_qp_attach = MAX_OBJECTS,
		.max_srq = MAX_OBJECTS,
		.max_srq_wr = HCASIM_MAX_WR,
		.max_srq_sge = HCASIM_MAX_SGE,
		.max_fast_reg_page_list_len = HCASIM_MAX_MR_PAGES,
		.max_pkeys = HCASIM_PKEYS,
		.local_ca_ack_delay = ACK_DELAY,
	};
	return 0;
}

static unsigned int hcasim_gid_count(const struct hcasim_port *port)
{
	return hcasim_is_roce(port) ? port->roce_gids : HCASIM_GUIDS;
}

static int hcasim_query_port(struct ib_device *ibdev, u32 port_num, struct ib_port_attr *attr)
{
	struct hcasim_port *port = hcasim_port_of(ibdev, port_num);
	const struct hcasim_phys_port *phys = &port->phys;

	mutex_lock(&hcasim_lock);
	*attr = (struct ib_port_attr) {
		.state = phys->state,
		.phys_state = hcasim_port_phys_state(phys),
		.max_mtu = hcasim_mtu_cap(phys),
		.active_mtu = hcasim_port_mtu(port),
		.gid_tbl_len = hcasim_gid_count(port),
		.pkey_tbl_len = hcasim_pkey_count(port),
		.ip_gids = hcasim_is_roce(port),
		.port_cap_flags = hcasim_is_roce(port) ? IB_PORT_CM_SUP :
							 be32_to_cpu(phys->info.cap_mask),
		.max_msg_sz = HCASIM_MAX_MESSAGE,
		.lid = hcasim_lid(phys),
		.lmc = hcasim_lmc(phys),
		.sm_lid = be16_to_cpu(phys->info.sm_lid),
		.sm_sl = phys->info.neighbormtu_mastersmsl & 0xf,
		.subnet_timeout = phys->info.clientrereg_resv_subnetto & 0x1f,
		.max_vl_num = phys->info.vlcap_inittype >> 4,
		.active_width = IB_WIDTH_4X,
		.active_speed = IB_SPEED_SDR,
	};
	mutex_unlock(&hcasim_lock);
	return 0;
}

static int hcasim_get_port_immutable(struct ib_device *ibdev, u32 port_num,
				     struct ib_port_immutable *immutable)
{
	static const u32 capabilities[] = {
		[HCASIM_IB] = RDMA_CORE_PORT_IBA_IB,
		[HCASIM_ROCE_V1] = RDMA_CORE_PORT_IBA_ROCE,
		[HCASIM_ROCE_V2] = RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP,
		[HCASIM_ROCE_BOTH] = RDMA_CORE_PORT_IBA_ROCE | RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP,
	};
	struct hcasim_port *port = hcasim_port_of(ibdev, port_num);

	immutable->core_cap_flags = capabilities[port->type];
	if (port->defect == HCASIM_NO_MAD)
		immutable->core_cap_flags &= ~(RDMA_CORE_CAP_IB_MAD | RDMA_CORE_CAP_IB_SMI |
					       RDMA_CORE_CAP_IB_SA);
	immutable->gid_tbl_len = hcasim_gid_count(port);
	immutable->pkey_tbl_len = hcasim_pkey_count(port);
	immutable->max_mad_size = port->defect == HCASIM_NO_MAD ? 0 : IB_MGMT_MAD_SIZE;
	return 0;
}

static enum rdma_link_layer hcasim_get_link_layer(struct ib_device *ibdev, u32 port_num)
{
	return hcasim_is_roce(hcasim_port_of(ibdev, port_num)) ? IB_LINK_LAYER_ETHERNET :
							  IB_LINK_LAYER_INFINIBAND;
}

/* As on hardware, a slot with no GUID still shows the prefix. */
static int hcasim_query_gid(struct ib_device *ibdev, u32 port_num, int index, union ib_gid *gid)
{
	const struct hcasim_phys_port *phys = &hcasim_port_of(ibdev, port_num)->phys;

	if (index < 0 || index >= HCASIM_GUIDS)
		return -EINVAL;
	mutex_lock(&hcasim_lock);
	gid->global.subnet_prefix = phys->info.gid_prefix;
	gid->global.interface_id = phys->guids[index];
	mutex_unlock(&hcasim_lock);
	return 0;
}

static int hcasim_query_pkey(struct ib_device *ibdev, u32 port_num, u16 index, u16 *pkey)
{
	struct hcasim_port *port = hcasim_port_of(ibdev, port_num);

	if (index >= hcasim_pkey_count(port))
		return -EINVAL;
	mutex_lock(&hcasim_lock);
	*pkey = be16_to_cpu(port->phys.pkeys[index]);
	mutex_unlock(&hcasim_lock);
	return 0;
}

static int hcasim_modify_port(struct ib_device *ibdev, u32 port_num, int mask,
			      struct ib_port_modify *change)
{
	struct hcasim_phys_port *phys = &hcasim_port_of(ibdev, port_num)->phys;
	__be32 old;

	if (mask)
		return -EOPNOTSUPP;
	if (hcasim_port_of(ibdev, port_num)->defect == HCASIM_NO_MODIFY_PORT)
		return -EIO;
	mutex_lock(&hcasim_lock);
	old = phys->info.cap_mask;
	phys->info.cap_mask |= cpu_to_be32(change->set_port_cap_mask);
	phys->info.cap_mask &= ~cpu_to_be32(change->clr_port_cap_mask);
	if (phys->info.cap_mask != old && hcasim_port_of(ibdev, port_num)->hca->registered)
		hcasim_trap_capabilities(phys);
	mutex_unlock(&hcasim_lock);
	return 0;
}

static int hcasim_process_mad(struct ib_device *ibdev, int flags, u32 port_num,
			      const struct ib_wc *wc, const struct ib_grh *grh,
			      const struct ib_mad *in, struct ib_mad *out, size_t *size,
			      u16 *pkey_index)
{
	struct hcasim_port *port = hcasim_port_of(ibdev, port_num);
	u8 class = in->mad_hdr.mgmt_class;
	int result;

	if (hcasim_is_roce(port) ||
	    (class != IB_MGMT_CLASS_SUBN_LID_ROUTED && class != IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE))
		return IB_MAD_RESULT_SUCCESS;
	*out = *in;
	mutex_lock(&hcasim_lock);
	result = hcasim_sma(&port->phys, (struct ib_smp *)out);
	mutex_unlock(&hcasim_lock);
	return result;
}

static int hcasim_alloc_ucontext(struct ib_ucontext *context, struct ib_udata *udata)
{
	return 0;
}

/* This also serves as disassociate_ucontext, so that removal need not wait for userspace. */
static void hcasim_dealloc_ucontext(struct ib_ucontext *context)
{
}

static int hcasim_alloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	return 0;
}

/*
 * Warn of leaks, because ib_core does not check for a kernel consumer that a PD is unused,
 * and does not track address handles.
 */
static int hcasim_dealloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	int users = atomic_read(&pd->usecnt);

	WARN(users, "%s: a PD is freed with %d objects left\n", pd->device->name, users);
	return 0;
}

static int hcasim_xrcd_nop(struct ib_xrcd *xrcd, struct ib_udata *udata)
{
	return 0;
}

static const struct ib_device_ops hcasim_device_ops = {
	.owner = THIS_MODULE,
	/*
	 * For this id and version, rdma-core's ipathverbs provider passes every
	 * verb to the kernel in its generic form, and maps no memory.
	 */
	.driver_id = RDMA_DRIVER_QIB,
	.uverbs_abi_ver = 1,

	.alloc_pd = hcasim_alloc_pd,
	.alloc_ucontext = hcasim_alloc_ucontext,
	.alloc_xrcd = hcasim_xrcd_nop,
	.dealloc_pd = hcasim_dealloc_pd,
	.dealloc_ucontext = hcasim_dealloc_ucontext,
	.dealloc_xrcd = hcasim_xrcd_nop,
	.disassociate_ucontext = hcasim_dealloc_ucontext,
	.get_link_layer = hcasim_get_link_layer,
	.get_port_immutable = hcasim_get_port_immutable,
	.modify_port = hcasim_modify_port,
	.process_mad = hcasim_process_mad,
	.query_device = hcasim_query_device,
	.query_gid = hcasim_query_gid,
	.query_pkey = hcasim_query_pkey,
	.query_port = hcasim_query_port,
	INIT_RDMA_OBJ_SIZE(ib_pd, hcasim_pd, ibpd),
	INIT_RDMA_OBJ_SIZE(ib_ucontext, hcasim_ucontext, ibucontext),
	INIT_RDMA_OBJ_SIZE(ib_xrcd, hcasim_xrcd, ibxrcd),
};

void hcasim_hca_init(struct hcasim_hca *hca, const char *name)
{
	struct hcasim_port *port;
	u8 num = 0;

	hcasim_node_init(&hca->node, RDMA_NODE_IB_CA, name);
	mutex_init(&hca->config_lock);
	spin_lock_init(&hca->send_fault.lock);
	spin_lock_init(&hca->ah_fault.lock);
	xa_init(&hca->id_map.by_host_id);
	xa_init(&hca->id_map.by_wire_id);
	xa_init_flags(&hca->qps, XA_FLAGS_ALLOC);
	xa_init_flags(&hca->mrs, XA_FLAGS_ALLOC);
	hca->node.port_count = HCASIM_HCA_PORTS;
	for (port = hca->ports; port < hcasim_ports_end(hca); port++) {
		port->hca = hca;
		port->roce_gids = DEFAULT_ROCE_GIDS;
		port->phys.node = &hca->node;
		port->phys.num = ++num;
		hca->node.phys_ports[num] = &port->phys;
		hcasim_phys_port_reset(&port->phys);
		hcasim_port_init(port);
	}
	hca->node.port_count = 1;
}

static struct ib_device *hcasim_ibdev_create(struct hcasim_hca *hca, struct device *parent)
{
	struct hcasim_device *device = ib_alloc_device(hcasim_device, ibdev);
	struct ib_device *ibdev;

	if (!device)
		return NULL;
	device->hca = hca;
	ibdev = &device->ibdev;
	ibdev->dev.parent = parent;
	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->node_guid = hca->node.guid;
	strscpy(ibdev->node_desc, hca->node.name, sizeof(ibdev->node_desc));
	ibdev->phys_port_cnt = hca->node.port_count;
	ibdev->num_comp_vectors = num_possible_cpus();
	ibdev->uverbs_cmd_mask |= BIT_ULL(IB_USER_VERBS_CMD_POLL_CQ) |
				  BIT_ULL(IB_USER_VERBS_CMD_POST_RECV) |
				  BIT_ULL(IB_USER_VERBS_CMD_POST_SEND) |
				  BIT_ULL(IB_USER_VERBS_CMD_POST_SRQ_RECV) |
				  BIT_ULL(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ);
	ib_set_device_ops(ibdev, &hcasim_device_ops);
	ib_set_device_ops(ibdev, &hcasim_address_ops);
	ib_set_device_ops(ibdev, &hcasim_cq_ops);
	ib_set_device_ops(ibdev, &hcasim_gid_ops);
	ib_set_device_ops(ibdev, &hcasim_mr_ops);
	ib_set_device_ops(ibdev, &hcasim_multicast_ops);
	ib_set_device_ops(ibdev, &hcasim_qp_ops);
	ib_set_device_ops(ibdev, &hcasim_receive_ops);
	ib_set_device_ops(ibdev, &hcasim_send_ops);
	return ibdev;
}

static void hcasim_ibdev_destroy(struct hcasim_hca *hca, struct device *parent)
{
	struct hcasim_port *port;

	mutex_lock(&hcasim_lock);
	hca->node.powered = false;
	hcasim_id_map_clear(&hca->id_map);
	for (port = hca->ports; port < hcasim_ports_end(hca); port++)
		hcasim_link_down(&port->phys);
	mutex_unlock(&hcasim_lock);
	for (port = hca->ports; port < hcasim_ports_end(hca); port++) {
		hcasim_roce_detach(port);
		hcasim_port_drain(port);
	}
	ib_dealloc_device(hca->ibdev);
	hca->ibdev = NULL;
	root_device_unregister(parent);
}

/* Needs config_lock. */
int hcasim_hca_start(struct hcasim_hca *hca)
{
	char name[sizeof("hcasim-") + IB_DEVICE_NAME_MAX];
	struct hcasim_port *port;
	struct device *parent;
	int err = 0;

	/* This stands in for a PCI function, where userspace looks for a device's interfaces. */
	snprintf(name, sizeof(name), "hcasim-%s", hca->node.name);
	parent = root_device_register(name);
	if (IS_ERR(parent))
		return PTR_ERR(parent);
	hca->ibdev = hcasim_ibdev_create(hca, parent);
	if (!hca->ibdev) {
		root_device_unregister(parent);
		return -ENOMEM;
	}

	mutex_lock(&hcasim_lock);
	/*
	 * Start at random numbers, so that a test notices if one HCA's QP numbers or keys
	 * are mistaken for another's.
	 */
	hca->next_qpn = get_random_u16();
	hca->next_mr = get_random_u16();
	for (port = hca->ports; port < hcasim_ports_end(hca); port++)
		hcasim_phys_port_reset(&port->phys);
	mutex_unlock(&hcasim_lock);

	for (port = hca->ports; port < hcasim_ports_end(hca); port++)
		err = err ?: hcasim_roce_attach(port);
	err = err ?: ib_register_device(hca->ibdev, hca->node.name, NULL);
	if (err) {
		hcasim_ibdev_destroy(hca, parent);
		return err;
	}

	mutex_lock(&hcasim_lock);
	hca->registered = true;
	hca->node.powered = true;
	for (port = hca->ports; port < hcasim_ports_end(hca); port++) {
		hcasim_link_train(&port->phys);
		hcasim_roce_follow_link(port);
	}
	mutex_unlock(&hcasim_lock);
	return 0;
}

/* Needs config_lock. The links stay up until all consumers have finished with the device. */
void hcasim_hca_stop(struct hcasim_hca *hca)
{
	struct device *parent = hca->ibdev->dev.parent;

	mutex_lock(&hcasim_lock);
	hca->registered = false;
	mutex_unlock(&hcasim_lock);
	ib_unregister_device(hca->ibdev);
	hcasim_ibdev_destroy(hca, parent);
}
