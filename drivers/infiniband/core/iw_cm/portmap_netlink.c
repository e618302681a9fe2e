// SPDX-License-Identifier: GPL-2.0
/* The netlink protocol of the port mapper daemon, versions 3 and 4. */
#include <net/netlink.h>
#include <rdma/rdma_netlink.h>

#include "portmap.h"

#define REPLY_TIMEOUT	(10 * HZ)
#define LIBRARY_NAME	"iWarpPortMapperUser"
#define NAME_SIZE	32
#define NO_DEVICE	"none"
#define MAX_ATTRIBUTE	IWPM_NLA_RQUERY_MAPPING_ERR

/* The daemon reads datagrams of up to a page. */
#define DATAGRAM_SIZE	3584
#define ADDRESS_ROOM	nla_total_size(sizeof(struct sockaddr_storage))
#define REPLAY_ROOM	nlmsg_total_size(2 * ADDRESS_ROOM + 2 * nla_total_size(sizeof(u32)))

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

/* @lock guards every write and @questions; @registering lets one id register for all. */
static struct {
	spinlock_t lock;	/* see above */
	struct mutex registering;	/* see above */
	enum presence presence;
	u32 port_id;
	u32 generation;
	u16 version;
	bool knows_roles;
	u32 sequence;
	struct list_head questions;
} mapper = {
	.lock = __SPIN_LOCK_UNLOCKED(mapper.lock),
	.registering = __MUTEX_INITIALIZER(mapper.registering),
	.generation = 1,
	.version = IWPM_UABI_VERSION_MIN,
	.questions = LIST_HEAD_INIT(mapper.questions),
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

/* Every message is far smaller than its buffer, so no put can fail. */
static struct sk_buff *new_message(int op)
{
	struct sk_buff *skb = nlmsg_new(DATAGRAM_SIZE, GFP_KERNEL);

	if (skb)
		nlmsg_put(skb, 0, 0, RDMA_NL_GET_TYPE(RDMA_NL_IWCM, op), 0, NLM_F_REQUEST);
	else
		iwcm_fail(NULL, CM_REASON_NO_MEMORY, -ENOMEM);
	return skb;
}

static struct nlmsghdr *header_of(struct sk_buff *skb)
{
	return (struct nlmsghdr *)skb->data;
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

static int send_datagram(struct sk_buff *skb)
{
	u32 port_id = READ_ONCE(mapper.port_id);
	int ret;

	if (!port_id) {
		kfree_skb(skb);
		return -ECONNREFUSED;
	}
	ret = rdma_nl_unicast(&init_net, skb, port_id);
	return ret ? iwcm_fail(NULL, CM_REASON_MAPPER_UNREACHABLE, ret) : 0;
}

static int send_message(struct sk_buff *skb)
{
	nlmsg_end(skb, header_of(skb));
	return send_datagram(skb);
}

/* After a success, the question has to be retracted. */
static int post(struct sk_buff *skb, struct iwcm_question *question)
{
	int ret;

	question->op = RDMA_NL_GET_OP(header_of(skb)->nlmsg_type);
	question->status = -ETIMEDOUT;
	spin_lock(&mapper.lock);
	/* Zero marks the daemon's messages that answer nothing. */
	question->sequence = ++mapper.sequence ?: ++mapper.sequence;
	question->generation = mapper.generation;
	list_add_tail(&question->node, &mapper.questions);
	spin_unlock(&mapper.lock);

	header_of(skb)->nlmsg_seq = question->sequence;
	nlmsg_end(skb, header_of(skb));
	if (question->op == RDMA_NL_IWPM_REG_PID)
		ret = rdma_nl_multicast(&init_net, skb, RDMA_NL_GROUP_IWPM, GFP_KERNEL);
	else
		ret = send_datagram(skb);
	if (ret) {
		spin_lock(&mapper.lock);
		list_del(&question->node);
		spin_unlock(&mapper.lock);
	}
	return ret;
}

static void settle(struct iwcm_question *question, int status)
{
	lockdep_assert_held(&mapper.lock);
	list_del_init(&question->node);
	question->status = status;
	question->wake(question);
}

/* Returns the question's last status. Its wake function is not called after this. */
int iwcm_mapper_retract(struct iwcm_question *question)
{
	int status;

	spin_lock(&mapper.lock);
	list_del(&question->node);
	spin_unlock(&mapper.lock);

	status = question->status;
	if (status == -ENOTCONN)
		return iwcm_fail(NULL, CM_REASON_MAPPER_UNREACHABLE, status);
	if (status == -ETIMEDOUT || status == -EHOSTUNREACH)
		return iwcm_fail(NULL, CM_REASON_MAPPER_SILENT, status);
	return status ? iwcm_fail(NULL, CM_REASON_MAPPER_REFUSED, status) : 0;
}

static void wake_waiter(struct iwcm_question *question)
{
	complete(&container_of(question, struct waiter, question)->answered);
}

static int ask(struct sk_buff *skb, struct iwcm_address_pair *answer, u32 *generation)
{
	struct waiter waiter = { .question.wake = wake_waiter };
	bool killed;
	int ret;

	init_completion(&waiter.answered);
	ret = post(skb, &waiter.question);
	if (ret)
		return ret;
	if (generation)
		*generation = waiter.question.generation;
	killed = wait_for_completion_killable_timeout(&waiter.answered, REPLY_TIMEOUT) < 0;
	ret = iwcm_mapper_retract(&waiter.question);
	if (!ret && answer)
		*answer = waiter.question.answer;
	return ret && killed ? -EINTR : ret;
}

static void register_with_daemon(struct ib_device *device)
{
	struct sk_buff *skb = new_message(RDMA_NL_IWPM_REG_PID);
	u32 port_id = READ_ONCE(mapper.port_id);
	int ret;

	if (!skb)
		return;
	nla_put_u32(skb, IWPM_NLA_REG_PID_SEQ, 0);
	put_name(skb, IWPM_NLA_REG_IF_NAME, device ? device->iw_ifname : NO_DEVICE, IFNAMSIZ);
	put_name(skb, IWPM_NLA_REG_IBDEV_NAME, device ? dev_name(&device->dev) : NO_DEVICE,
		 NAME_SIZE);
	put_name(skb, IWPM_NLA_REG_ULIB_NAME, LIBRARY_NAME, NAME_SIZE);
	ret = ask(skb, NULL, NULL);

	spin_lock(&mapper.lock);
	/* Unless a daemon has started in the meantime. */
	if (ret && ret != -EINTR && mapper.port_id == port_id)
		WRITE_ONCE(mapper.presence, MAPPER_ABSENT);
	spin_unlock(&mapper.lock);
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
	/* Version 3 cannot be told to leave a port alone. */
	return READ_ONCE(mapper.presence) == MAPPER_READY &&
	       (iwcm_mapper_knows_flags() || !flags);
}

static void put_role(struct sk_buff *skb, const struct iwcm_mapping *mapping)
{
	if (iwcm_mapper_knows_roles())
		nla_put_u32(skb, IWPM_NLA_ROLE, mapping->role);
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

	return skb ? ask(skb, mapped, generation) : -ENOMEM;
}

/* The same without waiting. After a success, the question has to be retracted. */
int iwcm_mapper_post(const struct iwcm_mapping *mapping, const struct sockaddr_storage *remote,
		     struct iwcm_question *question)
{
	struct sk_buff *skb = new_request(mapping, remote);

	return skb ? post(skb, question) : -ENOMEM;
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

static void meet_daemon(const struct report *report, enum presence presence)
{
	lockdep_assert_held(&mapper.lock);
	if (mapper.port_id != report->port_id)
		WRITE_ONCE(mapper.generation, mapper.generation + 1);
	WRITE_ONCE(mapper.port_id, report->port_id);
	WRITE_ONCE(mapper.version, min_t(u16, report->version, IWPM_UABI_VERSION));
	WRITE_ONCE(mapper.knows_roles, !!(report->features & IWPM_FEATURE_ROLES));
	WRITE_ONCE(mapper.presence, presence);
}

static int status_of(const struct report *report)
{
	if (report->error == IWPM_ERROR_DENIED)
		return -ECONNREFUSED;
	if (report->error == IWPM_ERROR_NO_ANSWER)
		return -EHOSTUNREACH;
	return report->error || report->op == RDMA_NL_IWPM_HANDLE_ERR ? -EREMOTEIO : 0;
}

static void pass_answer(const struct report *report)
{
	struct iwcm_question *question;
	int status = status_of(report);

	spin_lock(&mapper.lock);
	list_for_each_entry(question, &mapper.questions, node) {
		if (question->sequence != report->sequence ||
		    (!status && question->op != report->op))
			continue;
		question->answer = report->mapped;
		if (!status && report->op == RDMA_NL_IWPM_REG_PID)
			meet_daemon(report, MAPPER_READY);
		settle(question, status);
		break;
	}
	spin_unlock(&mapper.lock);
}

/* An iwpmd that has just started ignores us until we have registered again. */
static void greet(const struct report *report)
{
	struct sk_buff *skb;

	spin_lock(&mapper.lock);
	meet_daemon(report, report->features & IWPM_FEATURE_ROLES ? MAPPER_READY : MAPPER_UNKNOWN);
	spin_unlock(&mapper.lock);

	if (report->op == RDMA_NL_IWPM_MAPINFO) {
		iwcm_replay_mappings();
		return;
	}
	skb = new_message(RDMA_NL_IWPM_HELLO);
	if (!skb)
		return;
	nla_put_u16(skb, IWPM_NLA_HELLO_ABI_VERSION, READ_ONCE(mapper.version));
	send_message(skb);
}

/* The RDMA netlink core runs this client's handlers only as dumps. */
static int receive(struct sk_buff *unused, struct netlink_callback *callback)
{
	struct report report = {
		.op = RDMA_NL_GET_OP(callback->nlh->nlmsg_type),
		.port_id = NETLINK_CB(callback->skb).portid,
	};

	if (!parse(callback->nlh, &report))
		return iwcm_fail(NULL, CM_REASON_MAPPER_BAD_MESSAGE, -EINVAL);

	if (report.op == RDMA_NL_IWPM_HELLO || report.op == RDMA_NL_IWPM_MAPINFO)
		greet(&report);
	else if (report.op == RDMA_NL_IWPM_REMOTE_INFO)
		iwcm_peer_announced(&report.mapped.local, &report.mapped.remote, &report.remote);
	else if (report.op != RDMA_NL_IWPM_MAPINFO_NUM)
		pass_answer(&report);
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
	struct iwcm_question *question, *next;

	lockdep_assert_held(&mapper.lock);
	WRITE_ONCE(mapper.presence, MAPPER_ABSENT);
	WRITE_ONCE(mapper.port_id, 0);
	WRITE_ONCE(mapper.generation, mapper.generation + 1);
	list_for_each_entry_safe(question, next, &mapper.questions, node)
		settle(question, -ENOTCONN);
}

/*
 * Any process can take a closed socket's address. It would read our requests,
 * and each of them would wait in vain.
 */
static int socket_closed(struct notifier_block *block, unsigned long event, void *data)
{
	const struct netlink_notify *closed = data;

	if (event != NETLINK_URELEASE || closed->protocol != NETLINK_RDMA ||
	    !net_eq(closed->net, &init_net))
		return NOTIFY_DONE;

	spin_lock(&mapper.lock);
	if (closed->portid == mapper.port_id)
		lose_daemon();
	spin_unlock(&mapper.lock);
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
	iwcm_peers_forget();
}
