/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of diag/ share, with each other and with netlink/. The rest of rdma_cm uses
 * hooks.h. Unless its comment says otherwise, a function here works in any context.
 */
#ifndef RDMA_CM_DIAG_H
#define RDMA_CM_DIAG_H

#include "../namespace.h"

#define RCM_OWNER_NAME_SIZE 32

/* Whom an id belongs to: a task or, if that is NULL, a module. Valid as long as the id is. */
struct rcm_owner {
	struct task_struct *task;
	const char *module;
};

/*
 * What an administrator is shown of an id, or of a request that never got one.
 * It is a copy, so it needs no lock and outlives both. Zero means "not known".
 */
struct rcm_id_info {
	union rcm_address local;
	union rcm_address peer;
	char owner[RCM_OWNER_NAME_SIZE];
	char device[IB_DEVICE_NAME_MAX];
	ktime_t since;
	u32 serial;
	pid_t pid;		/* of a userspace owner, in the initial pid namespace */
	kuid_t uid;		/* of that owner or of a socket; else root */
	int ifindex;
	int vrf;		/* the ifindex of that interface's VRF */
	u32 port_num;		/* 0 with a @device: any of its ports */
	u32 qp_num;
	u32 backlog;
	u32 waiting;
	u16 port_space;
	u16 path_mtu;		/* in bytes */
	u8 state;		/* an enum rcm_state, if there is a @serial */
	u8 transport;
	u8 roce_version;
	u8 retransmits;
	bool acknowledged;
	bool passive;
	bool datagram;
	bool has_waiting;
};

/* How many ids one owner has on one device, or on none. It is a copy, and needs no lock. */
struct rcm_id_counts {
	char owner[RCM_OWNER_NAME_SIZE];
	char device[IB_DEVICE_NAME_MAX];
	u32 by_state[RCM_STATES];
};

/* Where a walk over the counts goes on. It starts zeroed, and holds nothing. */
struct rcm_id_counts_cursor {
	u64 number;
	u32 bucket;
};

/* One failure, without the id that it happened to. A copy, or under the journal's lock. */
struct rcm_failure {
	enum cm_reason reason;
	int unused_vrf;		/* the ifindex of a VRF that the connect was probably meant for */
	u32 silence_ms;		/* since the peer last answered anything; 0 if unknown */
	u16 error;
	u16 reject_code;
	u8 step;
	bool remote;
	bool answered_meanwhile; /* that answer came after the connect had begun */
	bool with_data;		/* the reject had private data, so a consumer made it */
	u8 info_len;
	u8 info[RDMA_CM_REJECT_INFO_SIZE];
};

/* A failure and its recurrences, with the details of the latest. Under the journal's lock. */
struct rcm_journal_entry {
	struct list_head node;
	u64 number;
	u64 times;
	ktime_t real_time;
	struct rcm_failure failure;
	struct rcm_id_info id_info;
};

/* A CM message that an id has sent or received, for the monitors. Lives on the stack. */
struct rcm_message {
	const char *kind;
	bool sent;
	bool retransmitted;
};

/* diagnose.c */
enum cm_reason rcm_root_cause(enum cm_reason reason, struct net *net, int ifindex,
			      struct ib_device *ibdev, u32 port_num);
void rcm_add_evidence(struct rcm_id *id, const struct rcm_id_info *id_info,
		      struct rcm_failure *failure);

/* end.c */
bool rcm_reason_ends_connection(enum cm_reason reason);
void rcm_record_unanswered_disconnect(struct rcm_namespace *ns, u32 serial);

/* failure.c */
struct rcm_failure rcm_make_failure(enum cm_reason reason, int status, enum rdma_cm_step step);

/* id_count.c */
bool rcm_id_counts_next(const struct net *net, struct rcm_id_counts_cursor *cursor,
			struct rcm_id_counts *counts);

/* id_info.c */
struct rcm_owner rcm_owner_of(struct rcm_id *id);
void rcm_owner_name(struct rcm_owner owner, char name[RCM_OWNER_NAME_SIZE]);
enum rdma_cm_transport rcm_transport_of(const struct ib_device *ibdev, u32 port_num);
void rcm_get_id_info(struct rcm_id *id, struct rcm_id_info *id_info);
void rcm_id_info_set_task(struct rcm_id_info *id_info, struct task_struct *task);
void rcm_id_info_set_netdev(struct rcm_id_info *id_info, struct net *net, int ifindex);
void rcm_id_info_set_port(struct rcm_id_info *id_info, struct ib_device *ibdev, u32 port_num,
			  const struct ib_gid_attr *gid);

/* journal.c */
void rcm_journal_count(struct rcm_namespace *ns, enum cm_reason reason);
void rcm_journal_add(struct rcm_journal *journal, const struct rcm_failure *failure,
		     const struct rcm_id_info *id_info);
void rcm_journal_write(struct rcm_namespace *ns, const struct rcm_failure *failure,
		       const struct rcm_id_info *id_info);
bool rcm_journal_find_id(struct rcm_journal *journal, u32 serial, struct rcm_journal_entry *copy);
ktime_t rcm_journal_last_answer(struct rcm_journal *journal, const struct rcm_id_info *id_info);
bool rcm_journal_read(struct rcm_journal *journal, u64 after, struct rcm_journal_entry *copy);

/* monitor.c */
extern atomic_t rcm_monitored_namespaces;

/* If not, the caller need not look up its namespace. */
static inline bool rcm_any_is_monitored(void)
{
	return atomic_read(&rcm_monitored_namespaces);
}

bool rcm_is_monitored(struct rcm_namespace *ns);
void rcm_monitor_message(struct rcm_namespace *ns, u32 serial, struct rcm_id *id,
			 const struct rcm_message *message);
void rcm_monitor_failure(struct rcm_namespace *ns, const struct rcm_failure *failure,
			 const struct rcm_id_info *id_info);

/* stats.c */
extern const u32 rcm_setup_bounds_us[RCM_SETUP_BOUNDS];

/* vrf.c */
int rcm_vrf_of_task(struct net *net, struct task_struct *task);
int rcm_vrf_that_reaches(struct net *net, const union rcm_address *dst);

#endif /* RDMA_CM_DIAG_H */
