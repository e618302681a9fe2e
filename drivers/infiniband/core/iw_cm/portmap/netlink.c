// SPDX-License-Identifier: GPL-2.0
/* The netlink protocol between the kernel and the port mapper daemon, versions 3 and 4. */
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
#define DATAGRAM_SIZE		3584
#define ADDRESS_ATTR_SIZE	nla_total_size(sizeof(struct sockaddr_storage))
#define MAPINFO_SIZE		nlmsg_total_size(2 * ADDRESS_ATTR_SIZE + \
						 3 * nla_total_size(sizeof(u32)))
#define MESSAGE_SIZE		(2 * ADDRESS_ATTR_SIZE + 4 * nla_total_size(sizeof(u32)))

/*
 * Thresholds for the number of bytes that the daemon has not read yet. From BACKLOG_THROTTLE on, a
 * new stream service waits for the daemon. We drop messages at the size that the daemon gave its
 * receive buffer, clamped between the two limits. Netlink itself would drop them only at
 * RAISED_RCVBUF.
 */
#define BACKLOG_THROTTLE	SZ_256K
#define BACKLOG_LIMIT_MIN	SZ_64M
#define BACKLOG_LIMIT_MAX	SZ_1G
#define RAISED_RCVBUF		(SZ_1G + SZ_512M)

enum iwcm_pm_daemon_state iwcm_pm_daemon_state;

/* A request whose sender sleeps until it is complete. */
struct iwcm_pm_waiter {
	struct iwcm_pm_request request;
	struct completion done;
};

/*
 * The current daemon. @lock guards every write, and the reads of @sock and @max_backlog.
 * @register_lock lets one task probe for a daemon on behalf of all the others.
 */
static struct {
	spinlock_t lock;	/* see above */
	struct mutex register_lock;	/* see above */
	struct sock *sock;
	int max_backlog;
	u32 port_id;
	u32 generation;
	u16 version;
	bool has_roles;
} iwcm_pm_daemon = {
	.lock = __SPIN_LOCK_UNLOCKED(iwcm_pm_daemon.lock),
	.register_lock = __MUTEX_INITIALIZER(iwcm_pm_daemon.register_lock),
	.max_backlog = BACKLOG_LIMIT_MIN,
	.generation = 1,
	.version = IWPM_UABI_VERSION_MIN,
};

/* The generation changes whenever a daemon starts or exits. */
u32 iwcm_pm_daemon_generation(void)
{
	return READ_ONCE(iwcm_pm_daemon.generation);
}

bool iwcm_pm_daemon_has_roles(void)
{
	return READ_ONCE(iwcm_pm_daemon.has_roles);
}

bool iwcm_pm_daemon_has_flags(void)
{
	return READ_ONCE(iwcm_pm_daemon.version) > IWPM_UABI_VERSION_MIN;
}

/* The skb has room for the largest message, so no nla_put() on it can fail. */
static struct sk_buff *iwcm_pm_new_message(int op)
{
	struct sk_buff *skb = nlmsg_new(MESSAGE_SIZE, GFP_KERNEL);

	if (skb)
		nlmsg_put(skb, 0, 0, RDMA_NL_GET_TYPE(RDMA_NL_IWCM, op), 0, NLM_F_REQUEST);
	else
		iwcm_fail(NULL, CM_REASON_NO_MEMORY, -ENOMEM);
	return skb;
}

static void iwcm_pm_put_address(struct sk_buff *skb, int type,
				const struct sockaddr_storage *address)
{
	struct sockaddr_storage clean = {};

	memcpy(&clean, address, rdma_addr_size((const struct sockaddr *)address));
	nla_put(skb, type, sizeof(clean), &clean);
}

static void iwcm_pm_put_name(struct sk_buff *skb, int type, const char *name, size_t size)
{
	char padded[NAME_SIZE] = {};

	strscpy(padded, name, size);
	nla_put(skb, type, size, padded);
}

/*
 * ib_core runs our handler as a netlink dump, which takes no reference to this module. If the
 * daemon's receive buffer is full, netlink defers that dump to a later read, when the module may be
 * gone, and refuses the daemon's other messages until then. So the buffer must never be full. We
 * raise its limit, as the daemon's CAP_NET_ADMIN would allow, and enforce a lower one ourselves.
 */
static void iwcm_pm_raise_rcvbuf(struct sock *sock)
{
	int size = READ_ONCE(sock->sk_rcvbuf);

	if (size == RAISED_RCVBUF)
		return;
	WRITE_ONCE(sock->sk_rcvbuf, RAISED_RCVBUF);
	spin_lock(&iwcm_pm_daemon.lock);
	iwcm_pm_daemon.max_backlog = clamp(size, BACKLOG_LIMIT_MIN, BACKLOG_LIMIT_MAX);
	spin_unlock(&iwcm_pm_daemon.lock);
}

static int iwcm_pm_backlog(void)
{
	lockdep_assert_held(&iwcm_pm_daemon.lock);
	return iwcm_pm_daemon.sock ? sk_rmem_alloc_get(iwcm_pm_daemon.sock) : 0;
}

static int iwcm_pm_send_datagram(struct sk_buff *skb)
{
	u32 port_id;
	int ret = 0;

	spin_lock(&iwcm_pm_daemon.lock);
	port_id = iwcm_pm_daemon.port_id;
	if (iwcm_pm_backlog() >= iwcm_pm_daemon.max_backlog) {
		/* Report the overrun in the way that netlink does. */
		WRITE_ONCE(iwcm_pm_daemon.sock->sk_err, ENOBUFS);
		sk_error_report(iwcm_pm_daemon.sock);
		ret = -ENOBUFS;
	}
	spin_unlock(&iwcm_pm_daemon.lock);

	if (!port_id || ret)
		kfree_skb(skb);
	else
		ret = rdma_nl_unicast(&init_net, skb, port_id);
	if (!port_id)
		return -ECONNREFUSED;
	return ret ? iwcm_fail(NULL, CM_REASON_MAPPER_UNREACHABLE, ret) : 0;
}

static int iwcm_pm_send_message(struct sk_buff *skb)
{
	nlmsg_end(skb, nlmsg_hdr(skb));
	return iwcm_pm_send_datagram(skb);
}

/* Send a request whose turn in the queue has come. REG_PID is a multicast, to find a daemon. */
int iwcm_pm_send_request(struct sk_buff *skb)
{
	if (RDMA_NL_GET_OP(nlmsg_hdr(skb)->nlmsg_type) != RDMA_NL_IWPM_REG_PID)
		return iwcm_pm_send_message(skb);
	nlmsg_end(skb, nlmsg_hdr(skb));
	return rdma_nl_multicast(&init_net, skb, RDMA_NL_GROUP_IWPM, GFP_KERNEL);
}

static void iwcm_pm_wake_waiter(struct iwcm_pm_request *request)
{
	complete(&container_of(request, struct iwcm_pm_waiter, request)->done);
}

static int iwcm_pm_submit_and_wait(struct sk_buff *skb, const struct sockaddr_storage *remote,
				   struct iwcm_address_pair *reply, u32 *generation)
{
	struct iwcm_pm_waiter waiter = {
		.request.user = cm_accountable_user(current_cred(), current_uid()),
		.request.timeout = IWCM_PM_TIMEOUT,
		.request.complete = iwcm_pm_wake_waiter,
	};
	int ret;

	init_completion(&waiter.done);
	ret = iwcm_pm_request_submit(&waiter.request, skb, remote);
	if (ret)
		return ret;
	wait_for_completion_killable(&waiter.done);
	ret = iwcm_pm_request_finish(&waiter.request);
	if (generation)
		*generation = waiter.request.generation;
	if (!ret && reply)
		*reply = waiter.request.reply;
	return ret;
}

static int iwcm_pm_send_reg_pid(struct ib_device *device)
{
	struct sk_buff *skb = iwcm_pm_new_message(RDMA_NL_IWPM_REG_PID);

	if (!skb)
		return -ENOMEM;
	nla_put_u32(skb, IWPM_NLA_REG_PID_SEQ, 0);
	iwcm_pm_put_name(skb, IWPM_NLA_REG_IF_NAME, device ? device->iw_ifname : NO_DEVICE,
			 IFNAMSIZ);
	iwcm_pm_put_name(skb, IWPM_NLA_REG_IBDEV_NAME, device ? dev_name(&device->dev) : NO_DEVICE,
			 NAME_SIZE);
	iwcm_pm_put_name(skb, IWPM_NLA_REG_ULIB_NAME, LIBRARY_NAME, NAME_SIZE);
	return iwcm_pm_submit_and_wait(skb, NULL, NULL, NULL);
}

static void iwcm_pm_probe_daemon(struct ib_device *device)
{
	u32 port_id = READ_ONCE(iwcm_pm_daemon.port_id);
	int ret = iwcm_pm_send_reg_pid(device);

	spin_lock(&iwcm_pm_daemon.lock);
	/* There is no daemon, unless one has started or answered late in the meantime. */
	if (ret && ret != -EINTR && ret != -ENOMEM && iwcm_pm_daemon.port_id == port_id &&
	    iwcm_pm_daemon_state == IWCM_PM_DAEMON_UNKNOWN)
		WRITE_ONCE(iwcm_pm_daemon_state, IWCM_PM_DAEMON_ABSENT);
	spin_unlock(&iwcm_pm_daemon.lock);
}

/*
 * Wait for a daemon that has a large backlog. A MAPINFO message has no reply, so a user could
 * otherwise cause them faster than the daemon reads. The daemon reads in order and answers every
 * REG_PID, so its reply to one shows that it has caught up.
 */
void iwcm_pm_throttle(void)
{
	bool busy;

	spin_lock(&iwcm_pm_daemon.lock);
	busy = iwcm_pm_backlog() >= BACKLOG_THROTTLE;
	spin_unlock(&iwcm_pm_daemon.lock);
	if (busy)
		iwcm_pm_send_reg_pid(NULL);
}

/*
 * Is there a daemon that can handle a mapping with these @flags? This probes for one if that is not
 * known, and so may sleep. @device may be NULL.
 */
bool iwcm_pm_daemon_ready(struct ib_device *device, u32 flags)
{
	if (READ_ONCE(iwcm_pm_daemon_state) == IWCM_PM_DAEMON_UNKNOWN &&
	    !mutex_lock_killable(&iwcm_pm_daemon.register_lock)) {
		if (READ_ONCE(iwcm_pm_daemon_state) == IWCM_PM_DAEMON_UNKNOWN)
			iwcm_pm_probe_daemon(device);
		mutex_unlock(&iwcm_pm_daemon.register_lock);
	}
	/*
	 * The acquire pairs with iwcm_pm_set_daemon(). Version 3 of the protocol has no flags, and
	 * so cannot be told to leave a port unmapped.
	 */
	return smp_load_acquire(&iwcm_pm_daemon_state) == IWCM_PM_DAEMON_READY &&
	       (iwcm_pm_daemon_has_flags() || !flags);
}

static void iwcm_pm_put_role(struct sk_buff *skb, const struct iwcm_pm_mapping *mapping)
{
	if (!iwcm_pm_daemon_has_roles())
		return;
	nla_put_u32(skb, IWPM_NLA_ROLE, mapping->role);
	if (mapping->ifindex)
		nla_put_u32(skb, IWPM_NLA_IFINDEX, mapping->ifindex);
}

/* Build a QUERY_MAPPING for a connection to @remote, or an ADD_MAPPING if that is NULL. */
static struct sk_buff *iwcm_pm_new_map_request(const struct iwcm_pm_mapping *mapping,
					       const struct sockaddr_storage *remote)
{
	struct sk_buff *skb =
		iwcm_pm_new_message(remote ? RDMA_NL_IWPM_QUERY_MAPPING : RDMA_NL_IWPM_ADD_MAPPING);

	if (!skb)
		return NULL;
	if (remote) {
		nla_put_u32(skb, IWPM_NLA_QUERY_MAPPING_SEQ, 0);
		iwcm_pm_put_address(skb, IWPM_NLA_QUERY_LOCAL_ADDR, mapping->local);
		iwcm_pm_put_address(skb, IWPM_NLA_QUERY_REMOTE_ADDR, remote);
	} else {
		nla_put_u32(skb, IWPM_NLA_MANAGE_MAPPING_SEQ, 0);
		iwcm_pm_put_address(skb, IWPM_NLA_MANAGE_ADDR, mapping->local);
	}
	if (iwcm_pm_daemon_has_flags())
		nla_put_u32(skb, remote ? IWPM_NLA_QUERY_FLAGS : IWPM_NLA_MANAGE_FLAGS,
			    mapping->flags);
	iwcm_pm_put_role(skb, mapping);
	return skb;
}

/*
 * Request a mapping and wait for the reply. If the request was sent, *@generation is set to the
 * daemon's generation, whatever the result.
 */
int iwcm_pm_map_sync(const struct iwcm_pm_mapping *mapping, const struct sockaddr_storage *remote,
		     struct iwcm_address_pair *mapped, u32 *generation)
{
	struct sk_buff *skb = iwcm_pm_new_map_request(mapping, remote);

	return skb ? iwcm_pm_submit_and_wait(skb, remote, mapped, generation) : -ENOMEM;
}

/* Request a mapping without waiting. After a success, call iwcm_pm_request_finish(). */
int iwcm_pm_map_async(const struct iwcm_pm_mapping *mapping, const struct sockaddr_storage *remote,
		      struct iwcm_pm_request *request)
{
	struct sk_buff *skb = iwcm_pm_new_map_request(mapping, remote);

	return skb ? iwcm_pm_request_submit(request, skb, remote) : -ENOMEM;
}

void iwcm_pm_send_remove(const struct iwcm_pm_mapping *mapping)
{
	struct sk_buff *skb = iwcm_pm_new_message(RDMA_NL_IWPM_REMOVE_MAPPING);

	if (!skb)
		return;
	nla_put_u32(skb, IWPM_NLA_MANAGE_MAPPING_SEQ, 0);
	iwcm_pm_put_address(skb, IWPM_NLA_MANAGE_ADDR, mapping->local);
	iwcm_pm_put_role(skb, mapping);
	if (mapping->role == IWPM_ROLE_STREAM && iwcm_pm_daemon_has_roles())
		iwcm_pm_put_address(skb, IWPM_NLA_REMOVE_MAPPED_ADDR, mapping->mapped);
	iwcm_pm_send_message(skb);
}

static int iwcm_pm_batch_send(struct sk_buff *batch)
{
	nlmsg_put(batch, 0, 0, NLMSG_DONE, 0, NLM_F_MULTI);
	return iwcm_pm_send_datagram(batch);
}

/* Add a MAPINFO message to *@batch, which is NULL at first and is sent whenever it is full. */
int iwcm_pm_batch_add(struct sk_buff **batch, const struct iwcm_pm_mapping *mapping)
{
	struct nlmsghdr *header;
	int ret;

	if (*batch && (*batch)->len + MAPINFO_SIZE + NLMSG_HDRLEN > DATAGRAM_SIZE) {
		ret = iwcm_pm_batch_send(*batch);
		*batch = NULL;
		if (ret)
			return ret;
	}
	*batch = *batch ?: nlmsg_new(DATAGRAM_SIZE, GFP_KERNEL);
	if (!*batch)
		return iwcm_fail(NULL, CM_REASON_NO_MEMORY, -ENOMEM);

	header = nlmsg_put(*batch, 0, 0, RDMA_NL_GET_TYPE(RDMA_NL_IWCM, RDMA_NL_IWPM_MAPINFO), 0,
			   NLM_F_MULTI);
	iwcm_pm_put_address(*batch, IWPM_NLA_MAPINFO_LOCAL_ADDR, mapping->local);
	iwcm_pm_put_address(*batch, IWPM_NLA_MAPINFO_MAPPED_ADDR, mapping->mapped);
	if (iwcm_pm_daemon_has_flags())
		nla_put_u32(*batch, IWPM_NLA_MAPINFO_FLAGS, mapping->flags);
	iwcm_pm_put_role(*batch, mapping);
	nlmsg_end(*batch, header);
	return 0;
}

/*
 * Announce one mapping. MAPINFO is the only message in which the kernel, and not the daemon,
 * chooses the mapped address.
 */
void iwcm_pm_send_mapinfo(const struct iwcm_pm_mapping *mapping)
{
	struct sk_buff *batch = NULL;

	if (!iwcm_pm_batch_add(&batch, mapping))
		iwcm_pm_batch_send(batch);
}

void iwcm_pm_batch_finish(struct sk_buff *batch, u32 count)
{
	struct sk_buff *skb;

	if (!batch || iwcm_pm_batch_send(batch))
		return;
	skb = iwcm_pm_new_message(RDMA_NL_IWPM_MAPINFO_NUM);
	if (!skb)
		return;
	nla_put_u32(skb, IWPM_NLA_MAPINFO_SEQ, 0);
	nla_put_u32(skb, IWPM_NLA_MAPINFO_SEND_NUM, count);
	iwcm_pm_send_message(skb);
}

/* A parsed message from the daemon. The fields that its type does not carry are zero. */
struct iwcm_pm_message {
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

/* For each message type, the attribute that holds each field of struct iwcm_pm_message, or 0. */
static const struct iwcm_pm_layout {
	u8 sequence, error, version, library, remote, mapped_local, mapped_remote;
} iwcm_pm_layouts[RDMA_NL_IWPM_NUM_OPS] = {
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

static bool iwcm_pm_copy_attr(struct nlattr **attrs, int type, void *member, int size)
{
	if (!type)
		return true;
	if (!attrs[type] || nla_len(attrs[type]) < size)
		return false;
	memcpy(member, nla_data(attrs[type]), size);
	return true;
}

static bool iwcm_pm_parse(const struct nlmsghdr *header, struct iwcm_pm_message *msg)
{
	const struct iwcm_pm_layout *layout = &iwcm_pm_layouts[msg->op];
	const int address_size = sizeof(struct sockaddr_storage);
	struct nlattr *attrs[MAX_ATTRIBUTE + 1], *features;

	if (nlmsg_parse_deprecated(header, 0, attrs, MAX_ATTRIBUTE, NULL, NULL))
		return false;
	features = nlmsg_find_attr(header, 0, IWPM_NLA_FEATURES);
	if (features && nla_len(features) >= (int)sizeof(u32))
		msg->features = nla_get_u32(features);
	if (layout->library &&
	    (!attrs[layout->library] || nla_strcmp(attrs[layout->library], LIBRARY_NAME)))
		return false;
	return iwcm_pm_copy_attr(attrs, layout->sequence, &msg->sequence, sizeof(u32)) &&
	       iwcm_pm_copy_attr(attrs, layout->error, &msg->error, sizeof(u16)) &&
	       iwcm_pm_copy_attr(attrs, layout->version, &msg->version, sizeof(u16)) &&
	       iwcm_pm_copy_attr(attrs, layout->remote, &msg->remote, address_size) &&
	       iwcm_pm_copy_attr(attrs, layout->mapped_local, &msg->mapped.local, address_size) &&
	       iwcm_pm_copy_attr(attrs, layout->mapped_remote, &msg->mapped.remote, address_size) &&
	       (!layout->version || msg->version >= IWPM_UABI_VERSION_MIN);
}

static void iwcm_pm_set_daemon_sock(struct sock *sock)
{
	lockdep_assert_held(&iwcm_pm_daemon.lock);
	if (sock)
		sock_hold(sock);
	if (iwcm_pm_daemon.sock)
		sock_put(iwcm_pm_daemon.sock);
	iwcm_pm_daemon.sock = sock;
}

static void iwcm_pm_set_daemon(const struct iwcm_pm_message *msg, enum iwcm_pm_daemon_state state)
{
	spin_lock(&iwcm_pm_daemon.lock);
	if (iwcm_pm_daemon.port_id != msg->port_id)
		WRITE_ONCE(iwcm_pm_daemon.generation, iwcm_pm_daemon.generation + 1);
	iwcm_pm_set_daemon_sock(msg->sock);
	WRITE_ONCE(iwcm_pm_daemon.port_id, msg->port_id);
	WRITE_ONCE(iwcm_pm_daemon.version, min_t(u16, msg->version, IWPM_UABI_VERSION));
	WRITE_ONCE(iwcm_pm_daemon.has_roles, !!(msg->features & IWPM_FEATURE_ROLES));
	/* A task that finds the daemon ready must also see its version. */
	smp_store_release(&iwcm_pm_daemon_state, state);
	spin_unlock(&iwcm_pm_daemon.lock);
}

static int iwcm_pm_message_status(const struct iwcm_pm_message *msg)
{
	if (msg->error == IWPM_ERROR_DENIED)
		return -ECONNREFUSED;
	if (msg->error == IWPM_ERROR_NO_ANSWER)
		return -EHOSTUNREACH;
	return msg->error || msg->op == RDMA_NL_IWPM_HANDLE_ERR ? -EREMOTEIO : 0;
}

/*
 * Handle the HELLO or MAPINFO that a daemon sends when it starts. iwpmd then ignores us until we
 * have registered again, so its state becomes UNKNOWN.
 */
static void iwcm_pm_rx_daemon_start(const struct iwcm_pm_message *msg)
{
	struct sk_buff *skb;

	iwcm_pm_set_daemon(msg, msg->features & IWPM_FEATURE_ROLES ? IWCM_PM_DAEMON_READY :
								     IWCM_PM_DAEMON_UNKNOWN);
	if (msg->op == RDMA_NL_IWPM_MAPINFO) {
		iwcm_pm_replay_mappings(true);
		return;
	}
	skb = iwcm_pm_new_message(RDMA_NL_IWPM_HELLO);
	if (!skb)
		return;
	nla_put_u16(skb, IWPM_NLA_HELLO_ABI_VERSION, READ_ONCE(iwcm_pm_daemon.version));
	iwcm_pm_send_message(skb);
}

/*
 * Handle the reply to REG_PID, even if that request has timed out. A daemon that started before
 * this module was loaded does not ask for a replay, so send it one now.
 */
static void iwcm_pm_rx_reg_pid(const struct iwcm_pm_message *msg)
{
	iwcm_pm_set_daemon(msg, IWCM_PM_DAEMON_READY);
	if (iwcm_pm_daemon_has_roles())
		iwcm_pm_replay_mappings(false);
}

/* Handle any message from the daemon. ib_core runs this client's handlers only as dumps. */
static int iwcm_pm_receive(struct sk_buff *unused, struct netlink_callback *callback)
{
	struct iwcm_pm_message msg = {
		.op = RDMA_NL_GET_OP(callback->nlh->nlmsg_type),
		.sock = NETLINK_CB(callback->skb).sk,
		.port_id = NETLINK_CB(callback->skb).portid,
	};

	iwcm_pm_raise_rcvbuf(msg.sock);
	if (!iwcm_pm_parse(callback->nlh, &msg))
		return iwcm_fail(NULL, CM_REASON_MAPPER_BAD_MESSAGE, -EINVAL);

	if (msg.op == RDMA_NL_IWPM_HELLO || msg.op == RDMA_NL_IWPM_MAPINFO)
		iwcm_pm_rx_daemon_start(&msg);
	else if (msg.op == RDMA_NL_IWPM_REMOTE_INFO)
		iwcm_pm_remote_add(&msg.mapped.local, &msg.mapped.remote, &msg.remote);
	else if (msg.op == RDMA_NL_IWPM_REG_PID && !msg.error)
		iwcm_pm_rx_reg_pid(&msg);
	iwcm_pm_queue_handle_reply(msg.sequence, msg.op, iwcm_pm_message_status(&msg), &msg.mapped);
	return 0;
}

/* The daemon decides where connections go, so its messages need CAP_NET_ADMIN. */
#define FROM_DAEMON { .dump = iwcm_pm_receive, .flags = RDMA_NL_ADMIN_PERM }

static const struct rdma_nl_cbs iwcm_pm_handlers[RDMA_NL_IWPM_NUM_OPS] = {
	[RDMA_NL_IWPM_REG_PID] = FROM_DAEMON,
	[RDMA_NL_IWPM_ADD_MAPPING] = FROM_DAEMON,
	[RDMA_NL_IWPM_QUERY_MAPPING] = FROM_DAEMON,
	[RDMA_NL_IWPM_REMOTE_INFO] = FROM_DAEMON,
	[RDMA_NL_IWPM_HANDLE_ERR] = FROM_DAEMON,
	[RDMA_NL_IWPM_MAPINFO] = FROM_DAEMON,
	[RDMA_NL_IWPM_MAPINFO_NUM] = FROM_DAEMON,
	[RDMA_NL_IWPM_HELLO] = FROM_DAEMON,
};

static void iwcm_pm_clear_daemon(void)
{
	lockdep_assert_held(&iwcm_pm_daemon.lock);
	WRITE_ONCE(iwcm_pm_daemon_state, IWCM_PM_DAEMON_ABSENT);
	iwcm_pm_set_daemon_sock(NULL);
	WRITE_ONCE(iwcm_pm_daemon.port_id, 0);
	WRITE_ONCE(iwcm_pm_daemon.generation, iwcm_pm_daemon.generation + 1);
}

/*
 * Forget the daemon when it closes its socket. Any process could bind the same netlink address
 * next. It would read our requests, and each of them would wait in vain.
 */
static int iwcm_pm_netlink_event(struct notifier_block *block, unsigned long event, void *data)
{
	const struct netlink_notify *closed = data;
	bool lost;

	if (event != NETLINK_URELEASE || closed->protocol != NETLINK_RDMA ||
	    !net_eq(closed->net, &init_net))
		return NOTIFY_DONE;

	spin_lock(&iwcm_pm_daemon.lock);
	lost = closed->portid == iwcm_pm_daemon.port_id;
	if (lost)
		iwcm_pm_clear_daemon();
	spin_unlock(&iwcm_pm_daemon.lock);
	if (lost)
		iwcm_pm_queue_daemon_lost();
	return NOTIFY_OK;
}

static struct notifier_block iwcm_pm_netlink_notifier = { .notifier_call = iwcm_pm_netlink_event };

void __init iwcm_pm_netlink_init(void)
{
	netlink_register_notifier(&iwcm_pm_netlink_notifier);
	rdma_nl_register(RDMA_NL_IWCM, iwcm_pm_handlers);
}

/* No request's completion callback runs after this has returned. */
void __exit iwcm_pm_netlink_exit(void)
{
	rdma_nl_unregister(RDMA_NL_IWCM);
	netlink_unregister_notifier(&iwcm_pm_netlink_notifier);
	spin_lock(&iwcm_pm_daemon.lock);
	iwcm_pm_clear_daemon();
	spin_unlock(&iwcm_pm_daemon.lock);
	iwcm_pm_queue_daemon_lost();
	iwcm_pm_remote_flush();
}
