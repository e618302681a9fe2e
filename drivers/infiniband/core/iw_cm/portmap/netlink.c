// SPDX-License-Identifier: GPL-2.0
/* The netlink protocol of the port mapper daemon, versions 3 and 4. */
#include <cm_common/user.h>
#include <net/netlink.h>
#include <net/sock.h>
#include <rdma/rdma_netlink.h>

#include "portmap.h"

#define LIBRARY_NAME	"iWarpPortMapperUser"
#define NAME_SIZE	32
#define NO_DEVICE	"none"
#define MAX_ATTRIBUTE	IWPM_NLA_RQUERY_MAPPING_ERR

/* The daemon reads datagrams of up to a page. */
#define DATAGRAM_SIZE	3584
#define ADDRESS_ROOM	nla_total_size(sizeof(struct sockaddr_storage))
#define REPLAY_ROOM	nlmsg_total_size(2 * ADDRESS_ROOM + 3 * nla_total_size(sizeof(u32)))
#define MESSAGE_SIZE	(2 * ADDRESS_ROOM + 4 * nla_total_size(sizeof(u32)))

/*
 * Bytes that the daemon has not read. Announcements wait at the first. We drop messages at
 * the size that it gave its buffer, within the next two, and netlink would at the last.
 */
#define BUSY_BACKLOG		SZ_256K
#define LEAST_MAX_BACKLOG	SZ_64M
#define MOST_MAX_BACKLOG	SZ_1G
#define LIFTED_BUFFER		(SZ_1G + SZ_512M)

enum presence {
	MAPPER_UNKNOWN,		/* the next id has to register first */
	MAPPER_ABSENT,		/* nobody asks again until a daemon speaks up */
	MAPPER_READY,
};

/* A question whose sender sleeps. */
struct waiter {
	struct iwcm_question question;
	struct completion answered;
};

/* @lock guards every write, @sock and @max_backlog; @registering lets one id register for all. */
static struct {
	spinlock_t lock;	/* see above */
	struct mutex registering;	/* see above */
	enum presence presence;
	struct sock *sock;
	int max_backlog;
	u32 port_id;
	u32 generation;
	u16 version;
	bool knows_roles;
} mapper = {
	.lock = __SPIN_LOCK_UNLOCKED(mapper.lock),
	.registering = __MUTEX_INITIALIZER(mapper.registering),
	.max_backlog = LEAST_MAX_BACKLOG,
	.generation = 1,
	.version = IWPM_UABI_VERSION_MIN,
};

/* Changes whenever a daemon comes or goes. */
u32 iwcm_mapper_generation(void)
{
	return READ_ONCE(mapper.generation);
}

bool iwcm_mapper_knows_roles(void)
{
	return READ_ONCE(mapper.knows_roles);
}

bool iwcm_mapper_knows_flags(void)
{
	return READ_ONCE(mapper.version) > IWPM_UABI_VERSION_MIN;
}

/* The buffer has room for the largest message, so no put can fail. */
static struct sk_buff *new_message(int op)
{
	struct sk_buff *skb = nlmsg_new(MESSAGE_SIZE, GFP_KERNEL);

	if (skb)
		nlmsg_put(skb, 0, 0, RDMA_NL_GET_TYPE(RDMA_NL_IWCM, op), 0, NLM_F_REQUEST);
	else
		iwcm_fail(NULL, CM_REASON_NO_MEMORY, -ENOMEM);
	return skb;
}

static void put_address(struct sk_buff *skb, int type, const struct sockaddr_storage *address)
{
	struct sockaddr_storage clean = {};

	memcpy(&clean, address, rdma_addr_size((const struct sockaddr *)address));
	nla_put(skb, type, sizeof(clean), &clean);
}

static void put_name(struct sk_buff *skb, int type, const char *name, size_t size)
{
	char padded[NAME_SIZE] = {};

	strscpy(padded, name, size);
	nla_put(skb, type, size, padded);
}

/*
 * ib_core has our handler run as a dump, which does not hold this module. If the daemon's
 * buffer is full, netlink runs that dump at a later read, when the module may be gone, and
 * refuses the daemon's other messages until then. So that buffer must never be full: we
 * lift its limit, as the daemon's CAP_NET_ADMIN would allow, and keep to a lower one.
 */
static void lift_buffer_limit(struct sock *sock)
{
	int size = READ_ONCE(sock->sk_rcvbuf);

	if (size == LIFTED_BUFFER)
		return;
	WRITE_ONCE(sock->sk_rcvbuf, LIFTED_BUFFER);
	spin_lock(&mapper.lock);
	mapper.max_backlog = clamp(size, LEAST_MAX_BACKLOG, MOST_MAX_BACKLOG);
	spin_unlock(&mapper.lock);
}

static int backlog(void)
{
	lockdep_assert_held(&mapper.lock);
	return mapper.sock ? sk_rmem_alloc_get(mapper.sock) : 0;
}

static int send_datagram(struct sk_buff *skb)
{
	u32 port_id;
	int ret = 0;

	spin_lock(&mapper.lock);
	port_id = mapper.port_id;
	if (backlog() >= mapper.max_backlog) {
		/* As netlink reports an overrun. */
		WRITE_ONCE(mapper.sock->sk_err, ENOBUFS);
		sk_error_report(mapper.sock);
		ret = -ENOBUFS;
	}
	spin_unlock(&mapper.lock);

	if (!port_id || ret)
		kfree_skb(skb);
	else
		ret = rdma_nl_unicast(&init_net, skb, port_id);
	if (!port_id)
		return -ECONNREFUSED;
	return ret ? iwcm_fail(NULL, CM_REASON_MAPPER_UNREACHABLE, ret) : 0;
}

static int send_message(struct sk_buff *skb)
{
	nlmsg_end(skb, nlmsg_hdr(skb));
	return send_datagram(skb);
}

/* For the queue, when the question's turn has come. */
int iwcm_mapper_send_question(struct sk_buff *skb)
{
	if (RDMA_NL_GET_OP(nlmsg_hdr(skb)->nlmsg_type) != RDMA_NL_IWPM_REG_PID)
		return send_message(skb);
	nlmsg_end(skb, nlmsg_hdr(skb));
	return rdma_nl_multicast(&init_net, skb, RDMA_NL_GROUP_IWPM, GFP_KERNEL);
}

static void wake_waiter(struct iwcm_question *question)
{
	complete(&container_of(question, struct waiter, question)->answered);
}

static int ask(struct sk_buff *skb, const struct sockaddr_storage *remote,
	       struct iwcm_address_pair *answer, u32 *generation)
{
	struct waiter waiter = {
		.question.user = cm_accountable_user(current_cred(), current_uid()),
		.question.patience = IWCM_MAPPER_TIMEOUT,
		.question.wake = wake_waiter,
	};
	int ret;

	init_completion(&waiter.answered);
	ret = iwcm_question_post(&waiter.question, skb, remote);
	if (ret)
		return ret;
	wait_for_completion_killable(&waiter.answered);
	ret = iwcm_question_retract(&waiter.question);
	if (generation)
		*generation = waiter.question.generation;
	if (!ret && answer)
		*answer = waiter.question.answer;
	return ret;
}

static int ask_to_register(struct ib_device *device)
{
	struct sk_buff *skb = new_message(RDMA_NL_IWPM_REG_PID);

	if (!skb)
		return -ENOMEM;
	nla_put_u32(skb, IWPM_NLA_REG_PID_SEQ, 0);
	put_name(skb, IWPM_NLA_REG_IF_NAME, device ? device->iw_ifname : NO_DEVICE, IFNAMSIZ);
	put_name(skb, IWPM_NLA_REG_IBDEV_NAME, device ? dev_name(&device->dev) : NO_DEVICE,
		 NAME_SIZE);
	put_name(skb, IWPM_NLA_REG_ULIB_NAME, LIBRARY_NAME, NAME_SIZE);
	return ask(skb, NULL, NULL, NULL);
}

static void register_with_daemon(struct ib_device *device)
{
	u32 port_id = READ_ONCE(mapper.port_id);
	int ret = ask_to_register(device);

	spin_lock(&mapper.lock);
	/* Unless a daemon has started, or answered late, in the meantime. */
	if (ret && ret != -EINTR && ret != -ENOMEM && mapper.port_id == port_id &&
	    mapper.presence == MAPPER_UNKNOWN)
		WRITE_ONCE(mapper.presence, MAPPER_ABSENT);
	spin_unlock(&mapper.lock);
}

/*
 * Nothing answers an announcement, so a user could make them faster than the daemon
 * reads. It reads in order, and a registration is answered however often it is repeated.
 */
void iwcm_mapper_catch_up(void)
{
	bool busy;

	spin_lock(&mapper.lock);
	busy = backlog() >= BUSY_BACKLOG;
	spin_unlock(&mapper.lock);
	if (busy)
		ask_to_register(NULL);
}

/* Is there a daemon for a mapping with these @flags? @device may be NULL. */
bool iwcm_mapper_ready(struct ib_device *device, u32 flags)
{
	if (READ_ONCE(mapper.presence) == MAPPER_UNKNOWN &&
	    !mutex_lock_killable(&mapper.registering)) {
		if (READ_ONCE(mapper.presence) == MAPPER_UNKNOWN)
			register_with_daemon(device);
		mutex_unlock(&mapper.registering);
	}
	/* Version 3 cannot be told to leave a port alone. Pairs with meet_daemon(). */
	return smp_load_acquire(&mapper.presence) == MAPPER_READY &&
	       (iwcm_mapper_knows_flags() || !flags);
}

static void put_role(struct sk_buff *skb, const struct iwcm_mapping *mapping)
{
	if (!iwcm_mapper_knows_roles())
		return;
	nla_put_u32(skb, IWPM_NLA_ROLE, mapping->role);
	if (mapping->ifindex)
		nla_put_u32(skb, IWPM_NLA_IFINDEX, mapping->ifindex);
}

/* A listener has no @remote. */
static struct sk_buff *new_request(const struct iwcm_mapping *mapping,
				   const struct sockaddr_storage *remote)
{
	struct sk_buff *skb = new_message(remote ? RDMA_NL_IWPM_QUERY_MAPPING :
						   RDMA_NL_IWPM_ADD_MAPPING);

	if (!skb)
		return NULL;
	if (remote) {
		nla_put_u32(skb, IWPM_NLA_QUERY_MAPPING_SEQ, 0);
		put_address(skb, IWPM_NLA_QUERY_LOCAL_ADDR, mapping->local);
		put_address(skb, IWPM_NLA_QUERY_REMOTE_ADDR, remote);
	} else {
		nla_put_u32(skb, IWPM_NLA_MANAGE_MAPPING_SEQ, 0);
		put_address(skb, IWPM_NLA_MANAGE_ADDR, mapping->local);
	}
	if (iwcm_mapper_knows_flags())
		nla_put_u32(skb, remote ? IWPM_NLA_QUERY_FLAGS : IWPM_NLA_MANAGE_FLAGS,
			    mapping->flags);
	put_role(skb, mapping);
	return skb;
}

/* Sets *@generation if the request was sent, whatever came of it. */
int iwcm_mapper_ask(const struct iwcm_mapping *mapping, const struct sockaddr_storage *remote,
		    struct iwcm_address_pair *mapped, u32 *generation)
{
	struct sk_buff *skb = new_request(mapping, remote);

	return skb ? ask(skb, remote, mapped, generation) : -ENOMEM;
}

/* The same without waiting. After a success, the question has to be retracted. */
int iwcm_mapper_post(const struct iwcm_mapping *mapping, const struct sockaddr_storage *remote,
		     struct iwcm_question *question)
{
	struct sk_buff *skb = new_request(mapping, remote);

	return skb ? iwcm_question_post(question, skb, remote) : -ENOMEM;
}

void iwcm_mapper_remove(const struct iwcm_mapping *mapping)
{
	struct sk_buff *skb = new_message(RDMA_NL_IWPM_REMOVE_MAPPING);

	if (!skb)
		return;
	nla_put_u32(skb, IWPM_NLA_MANAGE_MAPPING_SEQ, 0);
	put_address(skb, IWPM_NLA_MANAGE_ADDR, mapping->local);
	put_role(skb, mapping);
	if (mapping->role == IWPM_ROLE_STREAM && iwcm_mapper_knows_roles())
		put_address(skb, IWPM_NLA_REMOVE_MAPPED_ADDR, mapping->mapped);
	send_message(skb);
}

static int send_batch(struct sk_buff *batch)
{
	nlmsg_put(batch, 0, 0, NLMSG_DONE, 0, NLM_F_MULTI);
	return send_datagram(batch);
}

/* Add one mapping to *@batch, which starts as NULL and is sent when it is full. */
int iwcm_mapper_replay(struct sk_buff **batch, const struct iwcm_mapping *mapping)
{
	struct nlmsghdr *header;
	int ret;

	if (*batch && (*batch)->len + REPLAY_ROOM + NLMSG_HDRLEN > DATAGRAM_SIZE) {
		ret = send_batch(*batch);
		*batch = NULL;
		if (ret)
			return ret;
	}
	*batch = *batch ?: nlmsg_new(DATAGRAM_SIZE, GFP_KERNEL);
	if (!*batch)
		return iwcm_fail(NULL, CM_REASON_NO_MEMORY, -ENOMEM);

	header = nlmsg_put(*batch, 0, 0, RDMA_NL_GET_TYPE(RDMA_NL_IWCM, RDMA_NL_IWPM_MAPINFO), 0,
			   NLM_F_MULTI);
	put_address(*batch, IWPM_NLA_MAPINFO_LOCAL_ADDR, mapping->local);
	put_address(*batch, IWPM_NLA_MAPINFO_MAPPED_ADDR, mapping->mapped);
	if (iwcm_mapper_knows_flags())
		nla_put_u32(*batch, IWPM_NLA_MAPINFO_FLAGS, mapping->flags);
	put_role(*batch, mapping);
	nlmsg_end(*batch, header);
	return 0;
}

/* A replay of one: the only message in which we, not the daemon, name the mapped address. */
void iwcm_mapper_announce(const struct iwcm_mapping *mapping)
{
	struct sk_buff *batch = NULL;

	if (!iwcm_mapper_replay(&batch, mapping))
		send_batch(batch);
}

void iwcm_mapper_replay_end(struct sk_buff *batch, u32 count)
{
	struct sk_buff *skb;

	if (!batch || send_batch(batch))
		return;
	skb = new_message(RDMA_NL_IWPM_MAPINFO_NUM);
	if (!skb)
		return;
	nla_put_u32(skb, IWPM_NLA_MAPINFO_SEQ, 0);
	nla_put_u32(skb, IWPM_NLA_MAPINFO_SEND_NUM, count);
	send_message(skb);
}

/* A message from the daemon, parsed. What its kind does not carry is zero. */
struct report {
	int op;
	struct sock *sock;
	u32 port_id;
	u32 sequence;
	u16 error;
	u16 version;
	u32 features;
	struct sockaddr_storage remote;
	struct iwcm_address_pair mapped;
};

/* Which attribute holds each member of a report; 0 for none. */
static const struct shape {
	u8 sequence, error, version, library, remote, mapped_local, mapped_remote;
} shapes[RDMA_NL_IWPM_NUM_OPS] = {
	[RDMA_NL_IWPM_REG_PID] = {
		.sequence = IWPM_NLA_RREG_PID_SEQ,
		.library = IWPM_NLA_RREG_ULIB_NAME,
		.version = IWPM_NLA_RREG_ULIB_VER,
		.error = IWPM_NLA_RREG_PID_ERR,
	},
	[RDMA_NL_IWPM_ADD_MAPPING] = {
		.sequence = IWPM_NLA_RMANAGE_MAPPING_SEQ,
		.mapped_local = IWPM_NLA_RMANAGE_MAPPED_LOC_ADDR,
		.error = IWPM_NLA_RMANAGE_MAPPING_ERR,
	},
	[RDMA_NL_IWPM_QUERY_MAPPING] = {
		.sequence = IWPM_NLA_RQUERY_MAPPING_SEQ,
		.mapped_local = IWPM_NLA_RQUERY_MAPPED_LOC_ADDR,
		.mapped_remote = IWPM_NLA_RQUERY_MAPPED_REM_ADDR,
		.error = IWPM_NLA_RQUERY_MAPPING_ERR,
	},
	[RDMA_NL_IWPM_REMOTE_INFO] = {
		.remote = IWPM_NLA_RQUERY_REMOTE_ADDR,
		.mapped_local = IWPM_NLA_RQUERY_MAPPED_LOC_ADDR,
		.mapped_remote = IWPM_NLA_RQUERY_MAPPED_REM_ADDR,
	},
	[RDMA_NL_IWPM_HANDLE_ERR] = {
		.sequence = IWPM_NLA_ERR_SEQ,
		.error = IWPM_NLA_ERR_CODE,
	},
	[RDMA_NL_IWPM_MAPINFO] = {
		.library = IWPM_NLA_MAPINFO_ULIB_NAME,
		.version = IWPM_NLA_MAPINFO_ULIB_VER,
	},
	[RDMA_NL_IWPM_HELLO] = {
		.version = IWPM_NLA_HELLO_ABI_VERSION,
	},
};

static bool take(struct nlattr **attrs, int type, void *member, int size)
{
	if (!type)
		return true;
	if (!attrs[type] || nla_len(attrs[type]) < size)
		return false;
	memcpy(member, nla_data(attrs[type]), size);
	return true;
}

static bool parse(const struct nlmsghdr *header, struct report *report)
{
	const struct shape *shape = &shapes[report->op];
	const int address_size = sizeof(struct sockaddr_storage);
	struct nlattr *attrs[MAX_ATTRIBUTE + 1], *features;

	if (nlmsg_parse_deprecated(header, 0, attrs, MAX_ATTRIBUTE, NULL, NULL))
		return false;
	features = nlmsg_find_attr(header, 0, IWPM_NLA_FEATURES);
	if (features && nla_len(features) >= (int)sizeof(u32))
		report->features = nla_get_u32(features);
	if (shape->library &&
	    (!attrs[shape->library] || nla_strcmp(attrs[shape->library], LIBRARY_NAME)))
		return false;
	return take(attrs, shape->sequence, &report->sequence, sizeof(u32)) &&
	       take(attrs, shape->error, &report->error, sizeof(u16)) &&
	       take(attrs, shape->version, &report->version, sizeof(u16)) &&
	       take(attrs, shape->remote, &report->remote, address_size) &&
	       take(attrs, shape->mapped_local, &report->mapped.local, address_size) &&
	       take(attrs, shape->mapped_remote, &report->mapped.remote, address_size) &&
	       (!shape->version || report->version >= IWPM_UABI_VERSION_MIN);
}

static void set_sock(struct sock *sock)
{
	lockdep_assert_held(&mapper.lock);
	if (sock)
		sock_hold(sock);
	if (mapper.sock)
		sock_put(mapper.sock);
	mapper.sock = sock;
}

static void meet_daemon(const struct report *report, enum presence presence)
{
	spin_lock(&mapper.lock);
	if (mapper.port_id != report->port_id)
		WRITE_ONCE(mapper.generation, mapper.generation + 1);
	set_sock(report->sock);
	WRITE_ONCE(mapper.port_id, report->port_id);
	WRITE_ONCE(mapper.version, min_t(u16, report->version, IWPM_UABI_VERSION));
	WRITE_ONCE(mapper.knows_roles, !!(report->features & IWPM_FEATURE_ROLES));
	/* Whoever finds the daemon ready must know its version. */
	smp_store_release(&mapper.presence, presence);
	spin_unlock(&mapper.lock);
}

static int status_of(const struct report *report)
{
	if (report->error == IWPM_ERROR_DENIED)
		return -ECONNREFUSED;
	if (report->error == IWPM_ERROR_NO_ANSWER)
		return -EHOSTUNREACH;
	return report->error || report->op == RDMA_NL_IWPM_HANDLE_ERR ? -EREMOTEIO : 0;
}

/* An iwpmd that has just started ignores us until we have registered again. */
static void greet(const struct report *report)
{
	struct sk_buff *skb;

	meet_daemon(report, report->features & IWPM_FEATURE_ROLES ? MAPPER_READY : MAPPER_UNKNOWN);
	if (report->op == RDMA_NL_IWPM_MAPINFO) {
		iwcm_replay_mappings(true);
		return;
	}
	skb = new_message(RDMA_NL_IWPM_HELLO);
	if (!skb)
		return;
	nla_put_u16(skb, IWPM_NLA_HELLO_ABI_VERSION, READ_ONCE(mapper.version));
	send_message(skb);
}

/* It counts even if its question has expired. A daemon older than this module asks no replay. */
static void take_registration(const struct report *report)
{
	meet_daemon(report, MAPPER_READY);
	if (iwcm_mapper_knows_roles())
		iwcm_replay_mappings(false);
}

/* The RDMA netlink core runs this client's handlers only as dumps. */
static int receive(struct sk_buff *unused, struct netlink_callback *callback)
{
	struct report report = {
		.op = RDMA_NL_GET_OP(callback->nlh->nlmsg_type),
		.sock = NETLINK_CB(callback->skb).sk,
		.port_id = NETLINK_CB(callback->skb).portid,
	};

	lift_buffer_limit(report.sock);
	if (!parse(callback->nlh, &report))
		return iwcm_fail(NULL, CM_REASON_MAPPER_BAD_MESSAGE, -EINVAL);

	if (report.op == RDMA_NL_IWPM_HELLO || report.op == RDMA_NL_IWPM_MAPINFO)
		greet(&report);
	else if (report.op == RDMA_NL_IWPM_REMOTE_INFO)
		iwcm_peer_announced(&report.mapped.local, &report.mapped.remote, &report.remote);
	else if (report.op == RDMA_NL_IWPM_REG_PID && !report.error)
		take_registration(&report);
	iwcm_questions_hear(report.sequence, report.op, status_of(&report), &report.mapped);
	return 0;
}

/* Whoever answers chooses where connections go. */
#define FROM_DAEMON { .dump = receive, .flags = RDMA_NL_ADMIN_PERM }

static const struct rdma_nl_cbs handlers[RDMA_NL_IWPM_NUM_OPS] = {
	[RDMA_NL_IWPM_REG_PID] = FROM_DAEMON,
	[RDMA_NL_IWPM_ADD_MAPPING] = FROM_DAEMON,
	[RDMA_NL_IWPM_QUERY_MAPPING] = FROM_DAEMON,
	[RDMA_NL_IWPM_REMOTE_INFO] = FROM_DAEMON,
	[RDMA_NL_IWPM_HANDLE_ERR] = FROM_DAEMON,
	[RDMA_NL_IWPM_MAPINFO] = FROM_DAEMON,
	[RDMA_NL_IWPM_MAPINFO_NUM] = FROM_DAEMON,
	[RDMA_NL_IWPM_HELLO] = FROM_DAEMON,
};

static void lose_daemon(void)
{
	lockdep_assert_held(&mapper.lock);
	WRITE_ONCE(mapper.presence, MAPPER_ABSENT);
	set_sock(NULL);
	WRITE_ONCE(mapper.port_id, 0);
	WRITE_ONCE(mapper.generation, mapper.generation + 1);
}

/*
 * Any process can take a closed socket's address. It would read our requests,
 * and each of them would wait in vain.
 */
static int socket_closed(struct notifier_block *block, unsigned long event, void *data)
{
	const struct netlink_notify *closed = data;
	bool lost;

	if (event != NETLINK_URELEASE || closed->protocol != NETLINK_RDMA ||
	    !net_eq(closed->net, &init_net))
		return NOTIFY_DONE;

	spin_lock(&mapper.lock);
	lost = closed->portid == mapper.port_id;
	if (lost)
		lose_daemon();
	spin_unlock(&mapper.lock);
	if (lost)
		iwcm_questions_abort();
	return NOTIFY_OK;
}

static struct notifier_block socket_notifier = { .notifier_call = socket_closed };

void __init iwcm_mapper_init(void)
{
	netlink_register_notifier(&socket_notifier);
	rdma_nl_register(RDMA_NL_IWCM, handlers);
}

/* After this, no question is woken. */
void __exit iwcm_mapper_exit(void)
{
	rdma_nl_unregister(RDMA_NL_IWCM);
	netlink_unregister_notifier(&socket_notifier);
	spin_lock(&mapper.lock);
	lose_daemon();
	spin_unlock(&mapper.lock);
	iwcm_questions_abort();
	iwcm_peers_forget();
}
