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

/* The device's id is only what holds its QP. */
struct trio {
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

static struct trio trio_new(enum ibv_qp_type type, union addr target)
{
	struct trio trio = { .target = target };

	fabric_reset();
	fault("to_device", "drop", "class=7 hca=hca2");
	trio.listener = proxy_for(type, endpoint_at(target));
	trio.client = client_of(type, target);
	trio.device = id_in(DEVICE_NETNS, type, target);
	return trio;
}

static struct trio plain_trio(void)
{
	return trio_new(IBV_QPT_RC, env.spare_addr);
}

static void go_via(struct rdma_cm_id *id, union addr proxy)
{
	CHECK_OK(rdma_set_option(id, RDMA_OPTION_CM, RDMA_OPTION_CM_ADDRESS, &proxy,
				 addr_len(proxy)));
}

static void start(struct trio *trio)
{
	id_add_qp(trio->client);
	CHECK_OK(id_connect(trio->client, 0));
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

/* What a device does with the attributes that its proxy passes on. */
static void instruct(struct trio *trio)
{
	const struct ibv_sa_path_rec *path = trio->child->route.path_rec;
	struct ibv_context *context = trio->device->verbs;
	struct ibv_qp_attr attr;
	int mask;

	id_add_qp(trio->device);
	for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		attr.qp_state = state;
		CHECK_OK(rdma_init_qp_attr(trio->child, &attr, &mask));
		attr.pkey_index = ibv_get_pkey_index(context, 1, path->pkey);
		attr.ah_attr.grh.sgid_index = slot_of(context, path->sgid);
		CHECK_EQ(ibv_modify_qp(trio->device->qp, &attr, mask), 0);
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

static void serve(struct trio *trio)
{
	struct rdma_cm_identity identity = {
		ibv_get_device_guid(trio->device->verbs->device), DEVICE_PSN
	};
	struct rdma_conn_param param = conn_param(0);

	trio->child = EXPECT_REQUEST(trio->listener).id;
	CHECK(!strcmp(trio->child->verbs->device->name, "hca1"));
	CHECK_OK(id_set_cm_option(trio->child, PROXY_IDENTITY, &identity));
	instruct(trio);
	param.qp_num = trio->device->qp->qp_num;
	CHECK_OK(rdma_accept(trio->child, &param));
	EXPECT(trio->client, ESTABLISHED, 0);
	EXPECT(trio->child, ESTABLISHED, 0);
	CHECK_EQ(id_query_qp(trio->client).sq_psn, DEVICE_PSN);
	transfer(trio->client, trio->device, NULL);
	transfer(trio->device, trio->client, NULL);
}

static void finish(struct trio *trio, bool client_first)
{
	disconnect_both(client_first ? trio->client : trio->child,
			client_first ? trio->child : trio->client);
	CHECK_EQ(fault_hits("to_device"), 0);
}

static void whole_life(struct trio trio)
{
	start(&trio);
	serve(&trio);
	finish(&trio, true);
}

static void by_address(int type)
{
	union addr target = type == IBV_QPT_RC ? env.spare_addr : addr_parse(DEVICE6, 0);
	struct trio trio = trio_new(type, target);
	union ibv_gid gid = gid_of("hca2", target);

	/* The two need not be of one family. */
	go_via(trio.client, type == IBV_QPT_RC ? env.addr6 : env.addr2);
	start(&trio);
	serve(&trio);
	CHECK_ADDR(rdma_get_local_addr(trio.child), addr_with_port(target, PORT));
	CHECK_ADDR(rdma_get_peer_addr(trio.child), id_local(trio.client));
	CHECK_MEM(&trio.child->route.addr.addr.ibaddr.sgid, &gid, sizeof(gid));
	finish(&trio, type == IBV_QPT_RC);
}

static struct ibv_path_record path_to_proxy(void)
{
	return path_record(client_of(IBV_QPT_RC, env.addr2)->route.path_rec);
}

static void by_path(int pkey)
{
	struct trio trio = plain_trio();
	struct ibv_path_record record = path_to_proxy();

	/* A partition without an IPoIB interface belongs to the initial namespace. */
	if (pkey != DEFAULT_PKEY) {
		id_free(trio.listener);
		trio.listener = id_of_type(IBV_QPT_RC, addr_parse("::", PORT));
		listen_for(trio.listener, endpoint_at(trio.target));
	}
	record.pkey = htons(pkey);
	CHECK_OK(id_set_cm_option(trio.client, PATH, &record));
	whole_life(trio);
}

static void by_rule(int unused)
{
	struct sockaddr direct = { AF_UNSPEC };
	struct trio trio = plain_trio();

	/* The longer prefix wins, and an id's own option over both. */
	shell("rdmacm proxy add 192.0.2.0/24 via 203.0.113.1; rdmacm proxy add %s via 192.0.2.2",
	      addr_text(env.spare_addr));
	start(&trio);
	shell("rdmacm proxy delete %s", addr_text(env.spare_addr));
	serve(&trio);
	finish(&trio, true);

	id_free(trio.listener);
	trio = plain_trio();
	CHECK_ERRNO(id_connect(trio.client, 0), ENETUNREACH);
	EXPECT_ANY_REASON(CM_PATH_UNREACHABLE);
	go_via(trio.client, env.addr2);
	whole_life(trio);
	trio.client = client_of(IBV_QPT_RC, env.addr2);
	CHECK_OK(id_set_cm_option(trio.client, ADDRESS, &direct));
	pair_connect(trio.client, trio.listener);
	shell("rdmacm proxy flush");
}

static void expect_turned_away(int status)
{
	struct rdma_cm_id *id = client_of(IBV_QPT_RC, env.spare_addr);

	go_via(id, env.addr2);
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
	expect_turned_away(REJ_NO_SERVICE);
	listener = id_in(env.peer_netns, IBV_QPT_RC, addr_parse("::", PORT));
	CHECK_OK(rdma_listen(listener, 0));
	expect_turned_away(REJ_BAD_GID);
	id_free(listener);

	other.gid[15] ^= 0x80;
	listener = proxy_for(IBV_QPT_RC, other);
	expect_turned_away(REJ_BAD_GID);
	EXPECT_QUIET_FOR(listener, 0);
	/* For its own address it is a listener like any other. */
	pair_connect(client_of(IBV_QPT_RC, env.addr2), listener);
}

static void by_lid(int unused)
{
	struct rdma_cm_endpoint endpoint = endpoint_at(env.spare_addr);
	struct trio trio = plain_trio();

	id_free(trio.listener);
	endpoint.lid = port_lid("hca2", 1) + 1;
	trio.listener = proxy_for(IBV_QPT_RC, endpoint);
	expect_turned_away(REJ_BAD_GID);
	id_free(trio.listener);
	endpoint = (struct rdma_cm_endpoint) { .lid = port_lid("hca2", 1) };
	trio.listener = proxy_for(IBV_QPT_RC, endpoint);
	go_via(trio.client, addr_ib(port_gid("hca1", 1), 0, RDMA_PS_IB, NO_PORT));
	whole_life(trio);
}

static void bad_options(int unused)
{
	struct rdma_cm_endpoint many[RDMA_CM_MAX_ENDPOINTS + 1], none = {};
	struct rdma_cm_identity identity = { 1 };
	int count = RDMA_CM_MAX_REDIRECTS + 1;
	union addr any = any_like(env.addr, 0);
	struct trio trio = plain_trio();
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);

	for (size_t i = 0; i < ARRAY_SIZE(many); i++)
		many[i] = endpoint_at(env.spare_addr);
	CHECK_ERRNO(id_set_cm_option(id, PROXY_FOR, &many), EINVAL);
	CHECK_ERRNO(id_set_cm_option(id, PROXY_FOR, &none), EINVAL);
	CHECK_ERRNO(id_set_cm_option(id, PROXY_FOR, &many->gid), EINVAL);
	CHECK_ERRNO(id_set_cm_option(trio.listener, PROXY_FOR, &many[0]), EINVAL);
	CHECK_ERRNO(id_set_cm_option(id, MAX_REDIRECTS, &count), EINVAL);
	CHECK_ERRNO(id_set_cm_option(id, ADDRESS, &any), EINVAL);
	CHECK_ERRNO(id_set_cm_option(id, ADDRESS, &env.addr6.sa), EINVAL);
	CHECK_ERRNO(id_set_cm_option(id_new(RDMA_PS_UDP), ADDRESS, &env.addr2), EINVAL);
	CHECK_ERRNO(id_set_cm_option(id, PROXY_IDENTITY, &identity), EINVAL);
	CHECK_OK(id_set_cm_option(id, PROXY_FOR, &many[0]));
	CHECK_ERRNO(id_set_cm_option(id, PROXY_FOR, &many[0]), EEXIST);

	go_via(trio.client, env.addr2);
	start(&trio);
	CHECK_ERRNO(id_set_cm_option(trio.client, ADDRESS, &env.addr2), EINVAL);
	CHECK_ERRNO(id_accept(EXPECT_REQUEST(trio.listener).id, 0), EINVAL);
	EXPECT_ANY_REASON(PROXY_NO_IDENTITY);
	EXPECT(trio.client, REJECTED, REJ_CONSUMER);

	CHECK_OK(seteuid(NOBODY));
	CHECK_ERRNO(id_set_cm_option(id_new(RDMA_PS_TCP), PROXY_FOR, &many[0]), EPERM);
	EXPECT_ANY_REASON(NEEDS_NET_ADMIN);
}

static struct rdma_cm_id *connect_to_qp(struct trio *trio, __be64 ca_guid, uint32_t qp_num)
{
	struct rdma_cm_id *id = client_of(IBV_QPT_RC, trio->target);

	go_via(id, env.addr2);
	CHECK_OK(id_connect(id, 0));
	trio->child = EXPECT_REQUEST(trio->listener).id;
	answer_as(trio->child, ca_guid, qp_num);
	return id;
}

static void same_qp_number(int unused)
{
	struct trio trio = plain_trio();
	uint32_t qp_num = fake_qpn();
	struct rdma_cm_id *ids[2];

	for (int i = 0; i < 2; i++) {
		ids[i] = connect_to_qp(&trio, htobe64(i + 1), qp_num);
		EXPECT(ids[i], CONNECT_RESPONSE, 0);
		CHECK_OK(rdma_establish(ids[i]));
		EXPECT(trio.child, ESTABLISHED, 0);
	}
	EXPECT_QUIET(ids[0]);
	/* The same device again is another matter. */
	connect_to_qp(&trio, htobe64(1), qp_num);
	EXPECT(trio.child, REJECTED, REJ_STALE);
}

static void lost_messages(int unused)
{
	static const char * const messages[] = { CM_REQ, CM_REP, CM_RTU, CM_DREQ, CM_DREP };

	for (size_t i = 0; i < ARRAY_SIZE(messages); i++) {
		struct trio trio = plain_trio();

		fault("lost", "drop", "%s count=1", messages[i]);
		go_via(trio.client, env.addr2);
		whole_life(trio);
		CHECK_EQ(fault_hits("lost"), 1);
		id_free(trio.listener);
	}
}

static void absent_proxy(int unused)
{
	struct trio trio = plain_trio();
	struct rdma_cm_id *impatient = client_of(IBV_QPT_RC, trio.target);

	go_via(impatient, addr_parse("192.0.2.77", 0));
	go_via(trio.client, addr_parse("192.0.2.77", 0));
	start(&trio);
	CHECK_OK(id_connect(impatient, 0));
	id_free(impatient);
	EXPECT_WITHIN(trio.client, UNREACHABLE, -ETIMEDOUT, 4 * PROMPT_MS);
	EXPECT_ANY_REASON(CM_PATH_UNREACHABLE);
	CHECK_EQ(fault_hits("to_device"), 0);
}

static void restarts(int unused)
{
	struct trio trio = plain_trio();

	/* Between a request and its repeat, ... */
	fault("held", "delay", CM_REQ " delay_ms=100000");
	go_via(trio.client, env.addr2);
	start(&trio);
	fault_await("held", 1);
	id_free(trio.listener);
	trio.listener = proxy_for(IBV_QPT_RC, endpoint_at(trio.target));
	fault_clear("held");
	serve(&trio);

	/* ... under a connection, unheard, ... */
	fault("unheard", "drop", CM_DREQ " hca=hca0");
	id_free(trio.child);
	transfer(trio.client, trio.device, NULL);
	CHECK_OK(rdma_disconnect(trio.client));
	EXPECT(trio.client, DISCONNECTED, 0);

	/* ... and before its answer. */
	trio.client = client_of(IBV_QPT_RC, trio.target);
	go_via(trio.client, env.addr2);
	start(&trio);
	id_free(EXPECT_REQUEST(trio.listener).id);
	EXPECT(trio.client, REJECTED, REJ_CONSUMER);
	CHECK_EQ(fault_hits("to_device"), 0);
}

static void data_in_partition(int unused)
{
	struct trio trio = plain_trio();
	struct ibv_path_record record = path_record(trio.client->route.path_rec);
	union addr dst = addr_with_port(trio.target, PORT);

	trio.client = id_of_type(IBV_QPT_RC, env.addr);
	CHECK_OK(rdma_resolve_addr(trio.client, NULL, &dst.sa, PROMPT_MS));
	EXPECT(trio.client, ADDR_RESOLVED, 0);
	record.pkey = htons(DEVICE_PKEY);
	CHECK_OK(id_set_path(trio.client, record));
	EXPECT(trio.client, ROUTE_RESOLVED, 0);
	go_via(trio.client, env.addr2);
	whole_life(trio);
}

static void wrong_partition(int unused)
{
	struct trio trio = plain_trio();
	struct ibv_path_record record = path_to_proxy();

	record.pkey = htons(0x8077);
	CHECK_OK(id_set_cm_option(trio.client, PATH, &record));
	CHECK_ERRNO(id_connect(trio.client, 0), ENOENT);
	EXPECT_ANY_REASON(NO_PKEY);
	go_via(trio.client, addr_ib(port_gid("hca1", 1), DEVICE_PKEY, RDMA_PS_IB, NO_PORT));
	start(&trio);
	EXPECT(trio.client, UNREACHABLE, -EINVAL);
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
	struct trio trio = plain_trio();
	struct pair pair = { second_server(), client_of(IBV_QPT_RC, env.addr2) };
	struct event request;

	allow_redirects(pair.client, 1);
	id_add_qp(pair.client);
	CHECK_OK(id_connect(pair.client, IB_CONNECT_DATA));
	redirect(trio.listener, RDMA_CM_REDIRECT_CM, gid_of("hca2", trio.target), 0);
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
	struct trio trio = plain_trio();
	struct rdma_cm_id *first = second_server();

	if (!by_lid)
		go_via(trio.client, trio.target);
	allow_redirects(trio.client, 1);
	start(&trio);
	redirect(first, RDMA_CM_REDIRECT_CM,
		 by_lid ? (union ibv_gid) {} : gid_of("hca1", env.addr2),
		 by_lid ? port_lid("hca1", 1) : 0);
	serve(&trio);
	fault("to_device", "drop", "class=7 hca=hca2");
	finish(&trio, true);
}

static void to_other_port(int unused)
{
	struct trio trio = plain_trio();

	trio.client = client_of(IBV_QPT_RC, env.addr2);
	allow_redirects(trio.client, 1);
	start(&trio);
	redirect(trio.listener, RDMA_CM_REDIRECT_PORT, gid_of("hca2", trio.target), 0);
	serve(&trio);
	finish(&trio, false);
}

static void not_followed(int what)
{
	struct trio trio = plain_trio();

	trio.client = client_of(IBV_QPT_RC, env.addr2);
	start(&trio);
	redirect(trio.listener, what, gid_of("hca2", trio.target), 0);
	EXPECT(trio.client, REJECTED, what);
	EXPECT_ANY_REASON(REDIRECT_NOT_ALLOWED);
}

static void loop(int unused)
{
	struct trio trio = plain_trio();
	struct rdma_cm_id *other = second_server();

	trio.client = client_of(IBV_QPT_RC, env.addr2);
	allow_redirects(trio.client, 3);
	start(&trio);
	for (int round = 0; round < 2; round++) {
		redirect(trio.listener, RDMA_CM_REDIRECT_CM, gid_of("hca2", trio.target), 0);
		redirect(other, RDMA_CM_REDIRECT_CM, gid_of("hca1", env.addr2), 0);
	}
	EXPECT(trio.client, REJECTED, RDMA_CM_REDIRECT_CM);
	EXPECT_ANY_REASON(TOO_MANY_REDIRECTS);
	EXPECT_QUIET(trio.listener);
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
	go_via(id, env.addr);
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
