// SPDX-License-Identifier: GPL-2.0
/* Prints ids, QPs and events in a form that two stacks can be compared by; see print_ids.h. */
#include "print_ids.h"

#define FIRST_EPHEMERAL	32768
/* Four for each step of a sequence. */
#define MAX_NAMES	192

/* Random numbers are printed as the order in which they first appeared. */
struct names {
	uint32_t values[MAX_NAMES];
	unsigned int count;
};

static struct names qpns, psns;
static bool iwarp;

void show_reset(bool on_iwarp)
{
	iwarp = on_iwarp;
	qpns.count = 0;
	psns.count = 0;
}

static void show_named(const char *key, struct names *names, uint32_t value)
{
	unsigned int i = 0;

	if (!value || value == 0xffffff) {
		printf(" %s=%#x", key, value);
		return;
	}
	while (i < names->count && names->values[i] != value)
		i++;
	CHECK(i < ARRAY_SIZE(names->values));
	if (i == names->count)
		names->values[names->count++] = value;
	printf(" %s=#%u", key, i);
}

void show_addr(const char *key, union addr addr)
{
	if (!addr.sa.sa_family)
		printf(" %s=none", key);
	else if (addr_port(addr) >= FIRST_EPHEMERAL)
		printf(" %s=%s,ephemeral", key, addr_text(addr));
	else
		printf(" %s=%s,%d", key, addr_text(addr), addr_port(addr));
}

/* A GID that is not made of an IP address is made of the random MAC. */
static void show_gid(const char *key, const union ibv_gid *gid)
{
	char text[INET6_ADDRSTRLEN];

	if (gid->raw[0] == 0xfe || (iwarp && gid->global.subnet_prefix))
		printf(" %s=mac", key);
	else
		printf(" %s=%s", key, inet_ntop(AF_INET6, gid, text, sizeof(text)));
}

static void show_flow_label(struct rdma_cm_id *id, uint32_t label)
{
	uint32_t src = ntohs(rdma_get_src_port(id)), dst = ntohs(rdma_get_dst_port(id));

	if (label && label == ((31 * src + dst) & 0xfffff))
		printf(" flow=ports");
	else if (label && label == ((31 * dst + src) & 0xfffff))
		printf(" flow=peer_ports");
	else
		printf(" flow=%#x", label);
}

static void show_ah(struct rdma_cm_id *id, const struct ibv_ah_attr *ah)
{
	union ibv_gid sgid;

	printf(" global=%d ah_port=%d dlid=%d sl=%d rate=%d", ah->is_global, ah->port_num, ah->dlid,
	       ah->sl, ah->static_rate);
	if (!ah->is_global)
		return;
	if (!id->verbs || ibv_query_gid(id->verbs, 1, ah->grh.sgid_index, &sgid))
		printf(" sgid=unknown");
	else
		show_gid("sgid", &sgid);
	show_gid("dgid", &ah->grh.dgid);
	show_flow_label(id, ah->grh.flow_label);
	printf(" hops=%d class=%d", ah->grh.hop_limit, ah->grh.traffic_class);
}

void show_qp_attr(struct rdma_cm_id *id, const struct ibv_qp_attr *attr)
{
	printf(" qp_state=%d access=%#x port=%d pkey_index=%d qkey=%#x mtu=%d", attr->qp_state,
	       attr->qp_access_flags, attr->port_num, attr->pkey_index, attr->qkey, attr->path_mtu);
	printf(" rd_atomic=%d dest_rd_atomic=%d rnr_timer=%d timeout=%d retry=%d rnr_retry=%d",
	       attr->max_rd_atomic, attr->max_dest_rd_atomic, attr->min_rnr_timer, attr->timeout,
	       attr->retry_cnt, attr->rnr_retry);
	show_named("dest_qpn", &qpns, attr->dest_qp_num);
	show_named("rq_psn", &psns, attr->rq_psn);
	show_named("sq_psn", &psns, attr->sq_psn);
	show_ah(id, &attr->ah_attr);
}

static void show_path(struct rdma_cm_id *id, const struct ibv_sa_path_rec *path)
{
	show_gid("path_sgid", &path->sgid);
	show_gid("path_dgid", &path->dgid);
	/* On RoCE the LIDs and the bits above the label are bytes of the MAC. */
	show_flow_label(id, ntohl(path->flow_label) & 0xfffff);
	printf(" hops=%d class=%d reversible=%d path_pkey=%#x sl=%d", path->hop_limit,
	       path->traffic_class, path->reversible, ntohs(path->pkey), path->sl);
	printf(" mtu=%d,%d rate=%d,%d life=%d,%d", path->mtu_selector, path->mtu,
	       path->rate_selector, path->rate, path->packet_life_time_selector,
	       path->packet_life_time);
}

void show_route(struct rdma_cm_id *id)
{
	struct rdma_route *route = &id->route;

	printf(" device=%d port=%d", !!id->verbs, id->port_num);
	show_addr("src", addr_from(&route->addr.src_addr));
	show_addr("dst", addr_from(&route->addr.dst_addr));
	show_gid("sgid", &route->addr.addr.ibaddr.sgid);
	show_gid("dgid", &route->addr.addr.ibaddr.dgid);
	printf(" pkey=%#x paths=%d", ntohs(route->addr.addr.ibaddr.pkey), route->num_paths);
	if (route->num_paths)
		show_path(id, route->path_rec);
}

void show_qp(struct rdma_cm_id *id)
{
	struct ibv_qp_attr attr = id_query_qp(id);

	show_named("qpn", &qpns, id->qp->qp_num);
	/* siw leaves most of the rest unwritten. */
	if (iwarp)
		printf(" qp_state=%d access=%#x rd_atomic=%d dest_rd_atomic=%d", attr.qp_state,
		       attr.qp_access_flags, attr.max_rd_atomic, attr.max_dest_rd_atomic);
	else
		show_qp_attr(id, &attr);
}

static void show_data(const uint8_t *data, int len)
{
	uint32_t hash = 0;

	for (int i = 0; data && i < len; i++)
		hash = hash * 257 + data[i];
	printf(" len=%d data=%s%x", len, data ? "" : "null", hash);
}

void show_param(const struct rdma_cm_event *event)
{
	const struct rdma_conn_param *conn = &event->param.conn;
	const struct rdma_ud_param *ud = &event->param.ud;

	show_data(conn->private_data, conn->private_data_len);
	if (event->id->qp_type == IBV_QPT_UD) {
		show_named("qpn", &qpns, ud->qp_num);
		printf(" qkey=%#x", ud->qkey);
		show_ah(event->id, &ud->ah_attr);
		return;
	}
	show_named("qpn", &qpns, conn->qp_num);
	printf(" resources=%d depth=%d flow_control=%d retry=%d rnr_retry=%d srq=%d",
	       conn->responder_resources, conn->initiator_depth, conn->flow_control,
	       conn->retry_count, conn->rnr_retry_count, conn->srq);
}
