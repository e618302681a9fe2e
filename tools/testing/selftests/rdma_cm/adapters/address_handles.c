// SPDX-License-Identifier: GPL-2.0
/*
 * The cache of address handles, as hcasim's count of created handles shows it. The first word
 * of a case's name is its link layer. The script has turned early copies off, and has put
 * hca2 on a bond with the address of -s. The suite's bystander is on hca0, so a case changes
 * only the other HCAs' addresses.
 *
 * hcasim looks up its own MAC address and LID for each packet, where a real adapter may freeze
 * them in the handle. So those cases check that the next message gets a new handle.
 */
#include "fabric.h"
#include "hca_files.h"
#include "suite.h"

#define PORT		(7000 + getpid() % 10000)
#define IN_A_ROW	50
#define BONDED		2
#define ATTEMPTS	8
#define GID_SLOTS	64
#define LID_OFFSET	0x40
#define FIRST_EXTRA	"192.0.2.77"
#define SECOND_EXTRA	"192.0.2.78"

static struct rdma_cm_id *listener;

static void listen_at_peer(void)
{
	listener = peer_listening(RDMA_PS_TCP, addr_with_port(env.addr2, PORT));
}

static struct rdma_cm_id *resolved(void)
{
	return id_resolved(RDMA_PS_TCP, id_local(listener));
}

/* Returns a time before which no handle that is still in use was created. */
static long long let_handles_expire(void)
{
	sleep_ms(AH_LIFETIME_MS + 20);
	return now_ms();
}

/* Can a handle that was created after @start have expired? A tick is at most 10 ms. */
static int lifetimes_since(long long start)
{
	return (now_ms() - start) / (AH_LIFETIME_MS - 10);
}

static long count_created(int hca)
{
	return hca_count(hca, "quirks/fail_ahs", "created");
}

static struct pair requested(struct rdma_cm_id *client)
{
	CHECK_OK(id_connect(client, 0));
	return (struct pair) { listener, client, EXPECT_REQUEST(listener).id };
}

static void establish(struct pair pair)
{
	EXPECT(pair.client, CONNECT_RESPONSE, 0);
	CHECK_OK(rdma_establish(pair.client));
	EXPECT(pair.server, ESTABLISHED, 0);
}

static struct pair connected(struct rdma_cm_id *client)
{
	struct pair pair = requested(client);

	CHECK_OK(id_accept(pair.server, 0));
	establish(pair);
	return pair;
}

static void finish(struct pair pair)
{
	disconnect_both(pair.client, pair.server);
	id_free(pair.client);
	id_free(pair.server);
}

static void connect_many(struct pair *unused)
{
	for (int i = 0; i < IN_A_ROW; i++)
		finish(connected(resolved()));
}

static void disconnect(struct pair *pair)
{
	finish(*pair);
}

static void be_refused(struct pair *unused)
{
	expect_no_listener(id_resolved(RDMA_PS_TCP, addr_with_port(env.addr2, PORT + 1)));
}

enum { MANY, DISCONNECT, REFUSAL };

static void begins_without_handles(int what)
{
	static void (*const steps[])(struct pair *) = { connect_many, disconnect, be_refused };
	long created, irqs_off;
	struct pair pair;
	long long start;

	listen_at_peer();
	pair = connected(resolved());
	start = let_handles_expire();
	created = count_ahs("created");
	irqs_off = count_ahs("irqs_off");
	steps[what](&pair);
	/* Each end needs one, which shows that the old ones have expired. IPoIB may add its own. */
	CHECK_RANGE(count_ahs("created") - created, 2, 6 * (1 + lifetimes_since(start)));
	/* On a slow host, a handle can expire just after a sender has found it in the cache. */
	CHECK_RANGE(count_ahs("irqs_off") - irqs_off, 0, 2 * lifetimes_since(start));
}

/* Makes a connection, and returns how many handles @hca has created for its REQ and REP. */
static long handles_for(struct rdma_cm_id *client, int hca)
{
	long before = count_created(hca), created;
	struct pair pair = requested(client);

	CHECK_OK(id_accept(pair.server, 0));
	created = count_created(hca) - before;
	establish(pair);
	finish(pair);
	return created;
}

/*
 * @attempt changes something, and returns whether the cache has followed. That proves nothing
 * if a handle may have expired meanwhile, or if a late event of the set-up has emptied the cache.
 */
static void with_cached_handle(int hca, bool (*attempt)(void))
{
	for (int i = 0; i < ATTEMPTS; i++) {
		long long start = let_handles_expire();

		handles_for(resolved(), hca);
		if (handles_for(resolved(), hca))
			continue;
		CHECK(attempt());
		if (!lifetimes_since(start))
			return;
	}
	fail(HERE, "no handle stayed in the cache for a whole attempt");
}

/* Returns the slot of the HCA's GID table that has @gid, or -1. */
static int find_gid(struct ibv_context *hca, union ibv_gid gid)
{
	struct ibv_gid_entry entry;

	for (int slot = 0; slot < GID_SLOTS; slot++)
		if (!ibv_query_gid_ex(hca, 1, slot, &entry, 0) &&
		    !memcmp(&entry.gid, &gid, sizeof(gid)))
			return slot;
	return -1;
}

/* ib_core updates the table a little after an address has changed. */
static int await_gid(struct ibv_context *hca, union addr addr, bool present)
{
	long long deadline = now_ms() + PROMPT_MS;
	int slot;

	while (((slot = find_gid(hca, addr_gid(addr))) >= 0) != present) {
		CHECK(now_ms() < deadline);
		sleep_ms(5);
	}
	return slot;
}

/* Gives the server's interface a new MAC address, and returns its last byte. */
static int change_server_mac(void)
{
	static int last;
	char link_local[32];

	last = last ? last + 1 : getpid() % 200 + 1;
	shell("ip -n %s link set cm1 address 02:00:00:00:00:%02x", env.peer_netns, last);
	/* ib_core deletes all GIDs, adds the default one, and then those of the addresses. */
	snprintf(link_local, sizeof(link_local), "fe80::ff:fe00:%x", last);
	await_gid(listener->verbs, addr_parse(link_local, 0), true);
	await_gid(listener->verbs, env.addr2, true);
	return last;
}

static void set_neighbour(int last_byte)
{
	shell("ip neighbour replace %s dev cm0 lladdr 02:00:00:00:00:%02x", addr_text(env.addr2),
	      last_byte);
}

/*
 * Here the peer is on the same host, so its change empties our cache too. That of a real peer
 * does not. So a REQ that is lost first caches a handle with the old address again.
 */
static void peer_mac_changes(int unused)
{
	struct rdma_cm_id *outdated;
	int mac;

	listen_at_peer();
	outdated = resolved();
	mac = change_server_mac();
	CHECK_OK(id_connect(outdated, 0));
	set_neighbour(mac);
	CHECK(handles_for(resolved(), CLIENT));
}

static bool follows_own_mac(void)
{
	set_neighbour(change_server_mac());
	return handles_for(resolved(), SERVER);
}

static void own_mac_changes(int unused)
{
	listen_at_peer();
	with_cached_handle(SERVER, follows_own_mac);
}

/* Both legs are active, so the GIDs stay as they are and only the netdev events tell. */
static bool follows_failover(void)
{
	long created;

	shell("ip link set leg0 down");
	created = handles_for(resolved(), BONDED);
	shell("ip link set leg0 up");
	return created;
}

static void bond_fails_over(int unused)
{
	listener = id_listening(RDMA_PS_TCP, addr_with_port(env.spare_addr, PORT));
	with_cached_handle(BONDED, follows_failover);
}

/* A new address takes the first free slot. */
static int add_address(struct ibv_context *hca, const char *address)
{
	shell("ip address add %s/32 dev cm0", address);
	return await_gid(hca, addr_parse(address, 0), true);
}

static void delete_address(struct ibv_context *hca, const char *address)
{
	shell("ip address delete %s/32 dev cm0", address);
	await_gid(hca, addr_parse(address, 0), false);
}

/* A datagram's id has no time-wait state, which would pin the slot too. */
static bool frees_gid_slot(void)
{
	struct ibv_context *hca = id_bound(RDMA_PS_UDP, env.addr)->verbs;
	union addr source = addr_parse(FIRST_EXTRA, 0);
	struct rdma_cm_id *id = id_new(RDMA_PS_UDP);
	int slot = add_address(hca, FIRST_EXTRA), next;

	id_resolve(id, &source, id_local(listener));
	expect_no_listener(id);
	id_free(id);
	delete_address(hca, FIRST_EXTRA);
	sleep_ms(QUIET_MS);
	next = add_address(hca, SECOND_EXTRA);
	delete_address(hca, SECOND_EXTRA);
	return next == slot;
}

static void address_is_deleted(int unused)
{
	listen_at_peer();
	with_cached_handle(CLIENT, frees_gid_slot);
}

/* The SA does not learn of the moved LID, so the id gets a path from us. */
static struct rdma_cm_id *addressed(void)
{
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);
	union addr dst = id_local(listener);

	CHECK_OK(rdma_resolve_addr(id, NULL, &dst.sa, PROMPT_MS));
	EXPECT(id, ADDR_RESOLVED, 0);
	return id;
}

/* Returns an id that has the path of @outdated, but to the LID to which the server has moved. */
static struct rdma_cm_id *move_server(struct rdma_cm_id *outdated, int lid)
{
	struct ibv_path_record path = path_record(outdated->route.path_rec);
	struct rdma_cm_id *id = addressed();

	write_file(hca_file(SERVER, "1/lid"), "%d", lid);
	path.dlid = htons(lid);
	CHECK_OK(id_set_path(id, path));
	EXPECT(id, ROUTE_RESOLVED, 0);
	/* ib_core delivers the port's event from a work item. */
	sleep_ms(QUIET_MS);
	return id;
}

/* As with its MAC address, a REQ that is lost first caches a handle with the old LID. */
static void peer_lid_changes(int unused)
{
	int lid = port_lid("hca1", 1);
	struct rdma_cm_id *outdated, *id;

	listen_at_peer();
	outdated = resolved();
	id = move_server(outdated, lid + LID_OFFSET);
	CHECK_OK(id_connect(outdated, 0));
	CHECK(handles_for(id, CLIENT));
	write_file(hca_file(SERVER, "1/lid"), "%d", lid);
}

static bool follows_own_lid(void)
{
	int lid = port_lid("hca1", 1);
	long created = handles_for(move_server(resolved(), lid + LID_OFFSET), SERVER);

	write_file(hca_file(SERVER, "1/lid"), "%d", lid);
	return created;
}

static void own_lid_changes(int unused)
{
	listen_at_peer();
	with_cached_handle(SERVER, follows_own_lid);
}

/* Returns how many handles the server has created for its answer to a duplicate REQ. */
static long handles_for_duplicate(void)
{
	struct rdma_cm_id *client = resolved();
	long created = -count_created(SERVER);
	struct pair pair;

	fabric_reset();
	fault("twice", "duplicate", CM_REQ " count=1");
	pair = requested(client);
	sleep_ms(QUIET_MS);
	created += count_created(SERVER);
	CHECK_OK(id_accept(pair.server, 0));
	establish(pair);
	finish(pair);
	return created;
}

/* The first answer would cache a handle for the second, if answers shared them. */
static bool answers_by_own_handle(void)
{
	handles_for_duplicate();
	return handles_for_duplicate();
}

static void duplicate_is_answered(int unused)
{
	listen_at_peer();
	with_cached_handle(SERVER, answers_by_own_handle);
}

static const struct test_case cases[] = {
	CASE(ROCE, "any: connections in turn share a few, made with interrupts on",
	     begins_without_handles, MANY),
	CASE(ROCE, "any: they expire, and a disconnect makes new ones with interrupts on",
	     begins_without_handles, DISCONNECT),
	CASE(ROCE, "any: so does a request that nobody listens for",
	     begins_without_handles, REFUSAL),
	CASE(ROCE, "RoCE: the slot of a deleted GID is free at once", address_is_deleted),
	CASE(ROCE, "RoCE: a bond fails over", bond_fails_over),
	CASE(ROCE, "RoCE: the peer's MAC address changes", peer_mac_changes),
	CASE(ROCE, "RoCE: our own MAC address changes", own_mac_changes),
	CASE(IB, "InfiniBand: the answer to a duplicate has its own", duplicate_is_answered),
	CASE(IB, "InfiniBand: our own LID changes", own_lid_changes),
	CASE(IB, "InfiniBand: the peer's LID changes", peer_lid_changes),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
