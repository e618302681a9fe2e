/* SPDX-License-Identifier: GPL-2.0 */
/* A kernel consumer of ib_cm on hcasim: the ends of a connection, and their steps. */
#ifndef IB_CM_ENDS_H
#define IB_CM_ENDS_H

#include <rdma/ib_cm.h>

#define SERVICE_ID	cpu_to_be64(0x4791)
#define MAX_EVENTS	8
#define TIMEOUT_JIFFIES	(5 * HZ)
#define QUIET_MS	150
/* The packet lifetime of every path: 4 ms, so that a dead path is given up within a second. */
#define PACKET_LIFE	10

/* After the first failure every check is false at once, and every step below does nothing. */
#define CHECK(cond)		paths_check(__FILE__, __LINE__, #cond, !!(cond), 1)
#define CHECK_EQ(got, want)	paths_check(__FILE__, __LINE__, #got, (long)(got), want)
#define EXPECT(end, event)	paths_expect(__FILE__, __LINE__, end, IB_CM_##event)

/* A copy of an event. */
struct saved_event {
	struct ib_cm_event event;
	struct sa_path_rec primary;
	struct sa_path_rec alternate;
};

/**
 * struct end - a queue pair on one HCA, and the id that connects it
 * @ibdev: the HCA
 * @pd: the protection domain of @qp and @buffer
 * @cq: the completion queue, which the case polls
 * @qp: an RC queue pair
 * @buffer: room for the messages in flight
 * @dma: its mapping
 * @listener: its listening id, if any; a request's id becomes @id
 * @id: its connection
 * @events: its events; only the handler adds to them, and publishes each through @posted
 * @posted: the number of events in @events
 * @read: the number that the case has read; only the case's task uses it
 * @migrations: how often ib_cm has followed the queue pair to another path
 */
struct end {
	struct ib_device *ibdev;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_qp *qp;
	u32 *buffer;
	u64 dma;
	struct ib_cm_id *listener;
	struct ib_cm_id *id;
	struct saved_event events[MAX_EVENTS];
	unsigned int posted;
	unsigned int read;
	atomic_t migrations;
};

/* On hca0, hca1 and hca2. */
extern struct end ends[3];
extern char failure[256];

bool paths_check(const char *file, int line, const char *what, long got, long want);
/* Returns the end's next event, or zeros after a failure. */
struct saved_event *paths_expect(const char *file, int line, struct end *end,
				 enum ib_cm_event_type type);
void paths_expect_quiet(struct end *end);

int paths_ends_init(void);
void paths_ends_exit(void);
void paths_ends_open(void);
void paths_ends_close(void);

u16 paths_end_lid(struct end *end, u32 port_num);
struct sa_path_rec paths_find_path(struct end *from, u32 from_port, struct end *to, u32 to_port);
struct ib_cm_req_param paths_request_for(struct end *end, struct sa_path_rec *path);
struct ib_cm_rep_param paths_reply_for(struct end *end);
void paths_end_listen(struct end *end);
/* Gives @end's queue pair what @id says for @state. Returns the mask. */
int paths_move_qp(struct end *end, struct ib_cm_id *id, enum ib_qp_state state);
void paths_ready_qp(struct end *end, struct ib_cm_id *id);
struct ib_qp_attr paths_query_qp(struct end *end);
/* Sends checked messages, several in flight. @halfway, unless NULL, is called in the middle. */
void paths_stream(struct end *from, struct end *to, void (*halfway)(void));
/* These write and read a file under hcasim's folder in configfs. */
void paths_write_setting(const char *name, const char *text);
int paths_read_setting(const char *name);

#endif /* ENDS_H */
