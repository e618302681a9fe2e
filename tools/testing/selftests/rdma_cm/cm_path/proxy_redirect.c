// SPDX-License-Identifier: GPL-2.0
/*
 * Proxies and redirection, on hcasim's InfiniBand or RoCE. The client is on hca0,
 * the proxy (-b, -6, -n) on hca1, and the device (-s) on hca2 in a namespace of
 * its own. CM messages for the device are dropped, and there must be none.
 */
#include "fabric.h"
#include "failure_trace.h"
#include "suite.h"

#define PORT		7471
#define DEVICE_NETNS	"device"
#define DEVICE6		"2001:db8::3"
#define DEVICE_PSN	0x654321
#define REJ_BAD_GID	12
#define PROXY_PKEY	0x8001	/* the client and the proxy */
#define DEVICE_PKEY	0x8002	/* the client and the device */

/* A client, the proxy's two ids, and the device. The device's id serves only to hold its QP. */
struct setup {
	struct rdma_cm_id *client;
	struct rdma_cm_id *listener;
	struct rdma_cm_id *child;
	struct rdma_cm_id *device;
	union addr target;
};

static bool on_infiniband(void)
{
	return port_lid("hca0", 1);
}

static union ibv_gid gid_of(const char *hca, union addr address)
{
	return on_infiniband() ? port_gid(hca, 1) : addr_gid(address);
}

static struct rdma_cm_id *id_in(const char *netns, enum ibv_qp_type type, union addr address)
{
	int home = enter_netns(netns);
	struct rdma_cm_id *id = id_of_type(type, address);

	leave_netns(home);
	return id;
}

static union addr any_like(union addr address, int port)
{
	return addr_parse(address.sa.sa_family == AF_INET ? "0.0.0.0" : "::", port);
}

static struct rdma_cm_id *listen_for(struct rdma_cm_id *id, struct rdma_cm_endpoint endpoint)
{
	CHECK_OK(id_set_cm_option(id, PROXY_FOR, &endpoint));
	CHECK_OK(rdma_listen(id, 0));
	return id;
}

static struct rdma_cm_id *proxy_for(enum ibv_qp_type type, struct rdma_cm_endpoint endpoint)
{
	return listen_for(id_in(env.peer_netns, type, addr_parse("::", PORT)), endpoint);
}

static struct rdma_cm_endpoint endpoint_at(union addr address)
{
	union ibv_gid gid = gid_of("hca2", address);
	struct rdma_cm_endpoint endpoint = {};

	memcpy(endpoint.gid, &gid, sizeof(gid));
	return endpoint;
}

static struct rdma_cm_id *client_of(enum ibv_qp_type type, union addr dst)
{
	struct rdma_cm_id *id = id_of_type(type, any_like(dst, 0));

	id_resolve(id, NULL, addr_with_port(dst, PORT));
	return id;
}

static struct setup setup_new(enum ibv_qp_type type, union addr target)
{
	struct setup setup = { .target = target };

	fabric_reset();
	fault("to_device", "drop", "class=7 hca=hca2");
	setup.listener = proxy_for(type, endpoint_at(target));
	setup.client = client_of(type, target);
	setup.device = id_in(DEVICE_NETNS, type, target);
	return setup;
}

static struct setup default_setup(void)
{
	return setup_new(IBV_QPT_RC, env.spare_addr);
}

static void set_proxy(struct rdma_cm_id *id, union addr proxy)
{
	CHECK_OK(rdma_set_option(id, RDMA_OPTION_CM, RDMA_OPTION_CM_ADDRESS, &proxy,
				 addr_len(proxy)));
}

static void start(struct setup *setup)
{
	id_add_qp(setup->client);
	CHECK_OK(id_connect(setup->client, 0));
}

static int slot_of(struct ibv_context *context, union ibv_gid gid)
{
	struct ibv_gid_entry entry;
	int slot = 0;

	while (ibv_query_gid_ex(context, 1, slot, &entry, 0) ||
	       entry.gid_type == IBV_GID_TYPE_ROCE_V1 || memcmp(&entry.gid, &gid, sizeof(gid)))
		CHECK(++slot < 64);
	return slot;
}

/* Moves the device's QP to RTS, with the attributes that its proxy gets from the CM. */
static void configure_device_qp(struct setup *setup)
{
	const struct ibv_sa_path_rec *path = setup->child->route.path_rec;
	struct ibv_context *context = setup->device->verbs;
	struct ibv_qp_attr attr;
	int mask;

	id_add_qp(setup->device);
	for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		attr.qp_state = state;
		CHECK_OK(rdma_init_qp_attr(setup->child, &attr, &mask));
		attr.pkey_index = ibv_get_pkey_index(context, 1, path->pkey);
		attr.ah_attr.grh.sgid_index = slot_of(context, path->sgid);
		CHECK_EQ(ibv_modify_qp(setup->device->qp, &attr, mask), 0);
	}
}

static void answer_as(struct rdma_cm_id *child, __be64 ca_guid, uint32_t qp_num)
{
	struct rdma_cm_identity identity = { ca_guid, DEVICE_PSN };
	struct rdma_conn_param param = conn_param(0);

	CHECK_OK(id_set_cm_option(child, PROXY_IDENTITY, &identity));
	param.qp_num = qp_num;
	CHECK_OK(rdma_accept(child, &param));
}

static void serve(struct setup *setup)
{
	struct rdma_cm_identity identity = {
		ibv_get_device_guid(setup->device->verbs->device), DEVICE_PSN
	};
	struct rdma_conn_param param = conn_param(0);

	setup->child = EXPECT_REQUEST(setup->listener).id;
	CHECK(!strcmp(setup->child->verbs->device->name, "hca1"));
	CHECK_OK(id_set_cm_option(setup->child, PROXY_IDENTITY, &identity));
	configure_device_qp(setup);
	param.qp_num = setup->device->qp->qp_num;
	CHECK_OK(rdma_accept(setup->child, &param));
	EXPECT(setup->client, ESTABLISHED, 0);
	EXPECT(setup->child, ESTABLISHED, 0);
	CHECK_EQ(id_query_qp(setup->client).sq_psn, DEVICE_PSN);
	transfer(setup->client, setup->device, NULL);
	transfer(setup->device, setup->client, NULL);
}

static void finish(struct setup *setup, bool client_first)
{
	disconnect_both(client_first ? setup->client : setup->child,
			client_first ? setup->child : setup->client);
	CHECK_EQ(fault_hits("to_device"), 0);
}

static void connect_and_finish(struct setup setup)
{
	start(&setup);
	serve(&setup);
	finish(&setup, true);
}

static void by_address(int type)
{
	union addr target = type == IBV_QPT_RC ? env.spare_addr : addr_parse(DEVICE6, 0);
	struct setup setup = setup_new(type, target);
	union ibv_gid gid = gid_of("hca2", target);

	/* The proxy's address need not have the family of the device's. */
	set_proxy(setup.client, type == IBV_QPT_RC ? env.addr6 : env.addr2);
	start(&setup);
	serve(&setup);
	CHECK_ADDR(rdma_get_local_addr(setup.child), addr_with_port(target, PORT));
	CHECK_ADDR(rdma_get_peer_addr(setup.child), id_local(setup.client));
	CHECK_MEM(&setup.child->route.addr.addr.ibaddr.sgid, &gid, sizeof(gid));
	finish(&setup, type == IBV_QPT_RC);
}

static struct ibv_path_record path_to_proxy(void)
{
	return path_record(client_of(IBV_QPT_RC, env.addr2)->route.path_rec);
}

static void by_path(int pkey)
{
	struct setup setup = default_setup();
	struct ibv_path_record record = path_to_proxy();

	/* A partition without an IPoIB interface belongs to the initial namespace. */
	if (pkey != DEFAULT_PKEY) {
		id_free(setup.listener);
		setup.listener = id_of_type(IBV_QPT_RC, addr_parse("::", PORT));
		listen_for(setup.listener, endpoint_at(setup.target));
	}
	record.pkey = htons(pkey);
	CHECK_OK(id_set_cm_option(setup.client, PATH, &record));
	connect_and_finish(setup);
}

static void by_rule(int unused)
{
	struct sockaddr direct = { AF_UNSPEC };
	struct setup setup = default_setup();

	/* The longer prefix wins, and an id's own option over both. */
	shell("rdmacm proxy add 192.0.2.0/24 via 203.0.113.1; rdmacm proxy add %s via 192.0.2.2",
	      addr_text(env.spare_addr));
	start(&setup);
	shell("rdmacm proxy delete %s", addr_text(env.spare_addr));
	serve(&setup);
	finish(&setup, true);

	id_free(setup.listener);
	setup = default_setup();
	CHECK_ERRNO(id_connect(setup.client, 0), ENETUNREACH);
	EXPECT_ANY_REASON(CM_PATH_UNREACHABLE);
	set_proxy(setup.client, env.addr2);
	connect_and_finish(setup);
	setup.client = client_of(IBV_QPT_RC, env.addr2);
	CHECK_OK(id_set_cm_option(setup.client, ADDRESS, &direct));
	pair_connect(setup.client, setup.listener);
	shell("rdmacm proxy flush");
}

static void expect_rejected(int status)
{
	struct rdma_cm_id *id = client_of(IBV_QPT_RC, env.spare_addr);

	set_proxy(id, env.addr2);
	CHECK_OK(id_connect(id, 0));
	EXPECT(id, REJECTED, status);
	if (status == REJ_BAD_GID)
		EXPECT_ANY_REASON(ENDPOINT_NOT_NAMED);
}

static void not_named(int unused)
{
	struct rdma_cm_endpoint other = endpoint_at(env.spare_addr);
	struct rdma_cm_id *listener;

	fabric_reset();
	expect_rejected(REJ_NO_SERVICE);
	listener = id_in(env.peer_netns, IBV_QPT_RC, addr_parse("::", PORT));
	CHECK_OK(rdma_listen(listener, 0));
	expect_rejected(REJ_BAD_GID);
	id_free(listener);

	other.gid[15] ^= 0x80;
	listener = proxy_for(IBV_QPT_RC, other);
	expect_rejected(REJ_BAD_GID);
	EXPECT_QUIET_FOR(listener, 0);
	/* For its own address it is a listener like any other. */
	pair_connect(client_of(IBV_QPT_RC, env.addr2), listener);
}

static void by_lid(int unused)
{
	struct rdma_cm_endpoint endpoint = endpoint_at(env.spare_addr);
	struct setup setup = default_setup();

	id_free(setup.listener);
	endpoint.lid = port_lid("hca2", 1) + 1;
	setup.listener = proxy_for(IBV_QPT_RC, endpoint);
	expect_rejected(REJ_BAD_GID);
	id_free(setup.listener);
	endpoint = (struct rdma_cm_endpoint) { .lid = port_lid("hca2", 1) };
	setup.listener = proxy_for(IBV_QPT_RC, endpoint);
	set_proxy(setup.client, addr_ib(port_gid("hca1", 1), 0, RDMA_PS_IB, NO_PORT));
	connect_and_finish(setup);
}

static void bad_options(int unused)
{
	struct rdma_cm_endpoint many[RDMA_CM_MAX_ENDPOINTS + 1], none = {};
	struct rdma_cm_identity identity = { 1 };
	int count = RDMA_CM_MAX_REDIRECTS + 1;
	union addr any = any_like(env.addr, 0);
	struct setup setup = default_setup();
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);

	for (size_t i = 0; i < ARRAY_SIZE(many); i++)
		many[i] = endpoint_at(env.spare_addr);
	CHECK_ERRNO(id_set_cm_option(id, PROXY_FOR, &many), EINVAL);
	CHECK_ERRNO(id_set_cm_option(id, PROXY_FOR, &none), EINVAL);
	CHECK_ERRNO(id_set_cm_option(id, PROXY_FOR, &many->gid), EINVAL);
	CHECK_ERRNO(id_set_cm_option(setup.listener, PROXY_FOR, &many[0]), EINVAL);
	CHECK_ERRNO(id_set_cm_option(id, MAX_REDIRECTS, &count), EINVAL);
	CHECK_ERRNO(id_set_cm_option(id, ADDRESS, &any), EINVAL);
	CHECK_ERRNO(id_set_cm_option(id, ADDRESS, &env.addr6.sa), EINVAL);
	CHECK_ERRNO(id_set_cm_option(id_new(RDMA_PS_UDP), ADDRESS, &env.addr2), EINVAL);
	CHECK_ERRNO(id_set_cm_option(id, PROXY_IDENTITY, &identity), EINVAL);
	CHECK_OK(id_set_cm_option(id, PROXY_FOR, &many[0]));
	CHECK_ERRNO(id_set_cm_option(id, PROXY_FOR, &many[0]), EEXIST);

	set_proxy(setup.client, env.addr2);
	start(&setup);
	CHECK_ERRNO(id_set_cm_option(setup.client, ADDRESS, &env.addr2), EINVAL);
	CHECK_ERRNO(id_accept(EXPECT_REQUEST(setup.listener).id, 0), EINVAL);
	EXPECT_ANY_REASON(PROXY_NO_IDENTITY);
	EXPECT(setup.client, REJECTED, REJ_CONSUMER);

	CHECK_OK(seteuid(NOBODY));
	CHECK_ERRNO(id_set_cm_option(id_new(RDMA_PS_TCP), PROXY_FOR, &many[0]), EPERM);
	EXPECT_ANY_REASON(NEEDS_NET_ADMIN);
}

static struct rdma_cm_id *connect_to_qp(struct setup *setup, __be64 ca_guid, uint32_t qp_num)
{
	struct rdma_cm_id *id = client_of(IBV_QPT_RC, setup->target);

	set_proxy(id, env.addr2);
	CHECK_OK(id_connect(id, 0));
	setup->child = EXPECT_REQUEST(setup->listener).id;
	answer_as(setup->child, ca_guid, qp_num);
	return id;
}

static void same_qp_number(int unused)
{
	struct setup setup = default_setup();
	uint32_t qp_num = fake_qpn();
	struct rdma_cm_id *ids[2];

	for (int i = 0; i < 2; i++) {
		ids[i] = connect_to_qp(&setup, htobe64(i + 1), qp_num);
		EXPECT(ids[i], CONNECT_RESPONSE, 0);
		CHECK_OK(rdma_establish(ids[i]));
		EXPECT(setup.child, ESTABLISHED, 0);
	}
	EXPECT_QUIET(ids[0]);
	/* The same QP number on the same device, however, is a stale connection. */
	connect_to_qp(&setup, htobe64(1), qp_num);
	EXPECT(setup.child, REJECTED, REJ_STALE);
}

static void lost_messages(int unused)
{
	static const char * const messages[] = { CM_REQ, CM_REP, CM_RTU, CM_DREQ, CM_DREP };

	for (size_t i = 0; i < ARRAY_SIZE(messages); i++) {
		struct setup setup = default_setup();

		fault("lost", "drop", "%s count=1", messages[i]);
		set_proxy(setup.client, env.addr2);
		connect_and_finish(setup);
		CHECK_EQ(fault_hits("lost"), 1);
		id_free(setup.listener);
	}
}

static void absent_proxy(int unused)
{
	struct setup setup = default_setup();
	struct rdma_cm_id *destroyed_early = client_of(IBV_QPT_RC, setup.target);

	set_proxy(destroyed_early, addr_parse("192.0.2.77", 0));
	set_proxy(setup.client, addr_parse("192.0.2.77", 0));
	start(&setup);
	CHECK_OK(id_connect(destroyed_early, 0));
	id_free(destroyed_early);
	EXPECT_WITHIN(setup.client, UNREACHABLE, -ETIMEDOUT, 4 * PROMPT_MS);
	EXPECT_ANY_REASON(CM_PATH_UNREACHABLE);
	CHECK_EQ(fault_hits("to_device"), 0);
}

static void restarts(int unused)
{
	struct setup setup = default_setup();

	/* The proxy restarts between a REQ and its retransmission. */
	fault("held", "delay", CM_REQ " delay_ms=100000");
	set_proxy(setup.client, env.addr2);
	start(&setup);
	fault_await("held", 1);
	id_free(setup.listener);
	setup.listener = proxy_for(IBV_QPT_RC, endpoint_at(setup.target));
	fault_clear("held");
	serve(&setup);

	/* The proxy restarts under a connection, and its DREQ is lost. */
	fault("unheard", "drop", CM_DREQ " hca=hca0");
	id_free(setup.child);
	transfer(setup.client, setup.device, NULL);
	CHECK_OK(rdma_disconnect(setup.client));
	EXPECT(setup.client, DISCONNECTED, 0);

	/* The proxy restarts before it has answered a request. */
	setup.client = client_of(IBV_QPT_RC, setup.target);
	set_proxy(setup.client, env.addr2);
	start(&setup);
	id_free(EXPECT_REQUEST(setup.listener).id);
	EXPECT(setup.client, REJECTED, REJ_CONSUMER);
	CHECK_EQ(fault_hits("to_device"), 0);
}

static void data_in_partition(int unused)
{
	struct setup setup = default_setup();
	struct ibv_path_record record = path_record(setup.client->route.path_rec);
	union addr dst = addr_with_port(setup.target, PORT);

	setup.client = id_of_type(IBV_QPT_RC, env.addr);
	CHECK_OK(rdma_resolve_addr(setup.client, NULL, &dst.sa, PROMPT_MS));
	EXPECT(setup.client, ADDR_RESOLVED, 0);
	record.pkey = htons(DEVICE_PKEY);
	CHECK_OK(id_set_path(setup.client, record));
	EXPECT(setup.client, ROUTE_RESOLVED, 0);
	set_proxy(setup.client, env.addr2);
	connect_and_finish(setup);
}

static void wrong_partition(int unused)
{
	struct setup setup = default_setup();
	struct ibv_path_record record = path_to_proxy();

	record.pkey = htons(0x8077);
	CHECK_OK(id_set_cm_option(setup.client, PATH, &record));
	CHECK_ERRNO(id_connect(setup.client, 0), ENOENT);
	EXPECT_ANY_REASON(NO_PKEY);
	set_proxy(setup.client, addr_ib(port_gid("hca1", 1), DEVICE_PKEY, RDMA_PS_IB, NO_PORT));
	start(&setup);
	EXPECT(setup.client, UNREACHABLE, -EINVAL);
	EXPECT_ANY_REASON(SA_REFUSED);
}

static void allow_redirects(struct rdma_cm_id *id, int count)
{
	CHECK_OK(id_set_cm_option(id, MAX_REDIRECTS, &count));
}

static void redirect(struct rdma_cm_id *listener, int what, union ibv_gid gid, int lid)
{
	struct rdma_cm_redirect target = { .what = what, .lid = lid };
	struct rdma_cm_id *child = EXPECT_REQUEST(listener).id;

	memcpy(target.gid, &gid, sizeof(gid));
	CHECK_OK(id_set_cm_option(child, REDIRECT, &target));
	CHECK_ERRNO(id_accept(child, 0), EINVAL);
	id_free(child);
}

/* Here hca2 has a CM, and is a second server. */
static struct rdma_cm_id *second_server(void)
{
	struct rdma_cm_id *id = id_in(DEVICE_NETNS, IBV_QPT_RC, addr_parse("::", PORT));

	fault_clear("to_device");
	CHECK_OK(rdma_listen(id, 0));
	return id;
}

static void to_other_cm(int unused)
{
	struct setup setup = default_setup();
	struct pair pair = { second_server(), client_of(IBV_QPT_RC, env.addr2) };
	struct event request;

	allow_redirects(pair.client, 1);
	id_add_qp(pair.client);
	CHECK_OK(id_connect(pair.client, IB_CONNECT_DATA));
	redirect(setup.listener, RDMA_CM_REDIRECT_CM, gid_of("hca2", setup.target), 0);
	request = EXPECT_REQUEST(pair.listener);
	CHECK_PADDED(request.data, IB_CONNECT_DATA, IB_CONNECT_DATA);
	pair.server = request.id;
	id_add_qp(pair.server);
	pair_accept(&pair);
	pair_transfer(&pair);
	disconnect_both(pair.client, pair.server);
}

/* The client asks the device's own address first; the data stays aimed there. */
static void to_proxy(int by_lid)
{
	struct setup setup = default_setup();
	struct rdma_cm_id *first = second_server();

	if (!by_lid)
		set_proxy(setup.client, setup.target);
	allow_redirects(setup.client, 1);
	start(&setup);
	redirect(first, RDMA_CM_REDIRECT_CM,
		 by_lid ? (union ibv_gid) {} : gid_of("hca1", env.addr2),
		 by_lid ? port_lid("hca1", 1) : 0);
	serve(&setup);
	fault("to_device", "drop", "class=7 hca=hca2");
	finish(&setup, true);
}

static void to_other_port(int unused)
{
	struct setup setup = default_setup();

	setup.client = client_of(IBV_QPT_RC, env.addr2);
	allow_redirects(setup.client, 1);
	start(&setup);
	redirect(setup.listener, RDMA_CM_REDIRECT_PORT, gid_of("hca2", setup.target), 0);
	serve(&setup);
	finish(&setup, false);
}

static void not_followed(int what)
{
	struct setup setup = default_setup();

	setup.client = client_of(IBV_QPT_RC, env.addr2);
	start(&setup);
	redirect(setup.listener, what, gid_of("hca2", setup.target), 0);
	EXPECT(setup.client, REJECTED, what);
	EXPECT_ANY_REASON(REDIRECT_NOT_ALLOWED);
}

static void loop(int unused)
{
	struct setup setup = default_setup();
	struct rdma_cm_id *other = second_server();

	setup.client = client_of(IBV_QPT_RC, env.addr2);
	allow_redirects(setup.client, 3);
	start(&setup);
	for (int round = 0; round < 2; round++) {
		redirect(setup.listener, RDMA_CM_REDIRECT_CM, gid_of("hca2", setup.target), 0);
		redirect(other, RDMA_CM_REDIRECT_CM, gid_of("hca1", env.addr2), 0);
	}
	EXPECT(setup.client, REJECTED, RDMA_CM_REDIRECT_CM);
	EXPECT_ANY_REASON(TOO_MANY_REDIRECTS);
	EXPECT_QUIET(setup.listener);
}

static void on_iwarp(int unused)
{
	struct rdma_cm_endpoint endpoint = { .lid = 1 };
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, addr_with_port(env.addr, PORT));
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);

	start_trace();
	CHECK_ERRNO(id_set_cm_option(id_bound(RDMA_PS_TCP, env.addr), PROXY_FOR, &endpoint),
		    EOPNOTSUPP);
	CHECK_ERRNO(id_set_cm_option(id_bound(RDMA_PS_TCP, env.addr), ADDRESS, &env.addr),
		    EOPNOTSUPP);
	EXPECT_ANY_REASON(NOT_ON_IWARP);
	/* Before it has a device, the id cannot know. */
	set_proxy(id, env.addr);
	id_resolve(id, NULL, id_local(listener));
	id_add_qp(id);
	CHECK_ERRNO(id_connect(id, 0), EOPNOTSUPP);
	EXPECT_ANY_REASON(NOT_ON_IWARP);
	EXPECT_QUIET(listener);
}

static const struct test_case cases[] = {
	CASE(ROCE, "RC through a proxy named by address", by_address, IBV_QPT_RC),
	CASE(ROCE, "UC through a proxy named by address", by_address, IBV_QPT_UC),
	CASE(ROCE, "through a proxy named by path record", by_path, DEFAULT_PKEY),
	CASE(ROCE, "through a proxy that a rule names", by_rule),
	CASE(ROCE, "an endpoint that is not named is rejected", not_named),
	CASE(ROCE, "bad options, and no CAP_NET_ADMIN", bad_options),
	CASE(ROCE, "two devices with one QP number", same_qp_number),
	CASE(ROCE, "each message lost once", lost_messages),
	CASE(ROCE, "an absent proxy, and a destroy meanwhile", absent_proxy),
	CASE(ROCE, "a proxy that restarts at three moments", restarts),
	CASE(ROCE, "REJ 24 to another server", to_other_cm),
	CASE(ROCE, "REJ 24 to a proxy", to_proxy, false),
	CASE(ROCE, "REJ 25 to a device behind the same CM", to_other_port),
	CASE(ROCE, "REJ 24 is not followed unasked", not_followed, RDMA_CM_REDIRECT_CM),
	CASE(ROCE, "REJ 25 is not followed unasked", not_followed, RDMA_CM_REDIRECT_PORT),
	CASE(ROCE, "a loop of redirects ends", loop),
	CASE(IB | BY_NAME, "only InfiniBand: an endpoint named by LID", by_lid),
	CASE(IB | BY_NAME, "only InfiniBand: REJ 24 to a LID", to_proxy, true),
	CASE(IB | BY_NAME, "only InfiniBand: messages in another partition", by_path, PROXY_PKEY),
	CASE(IB | BY_NAME, "only InfiniBand: data in a partition without the proxy",
	     data_in_partition),
	CASE(IB | BY_NAME, "only InfiniBand: a CM path of the wrong partition", wrong_partition),
	CASE(IWARP, "iWARP refuses", on_iwarp),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
