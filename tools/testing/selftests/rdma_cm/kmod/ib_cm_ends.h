/* SPDX-License-Identifier: GPL-2.0 */
/* A kernel consumer of ib_cm on hcasim: the ends of a connection, and their steps. */
#ifndef ENDS_H
#define ENDS_H

#include <rdma/ib_cm.h>

#define SERVICE_ID	cpu_to_be64(0x4791)
#define MAX_EVENTS	8
#define DUE_JIFFIES	(5 * HZ)
#define QUIET_MS	150
/* Of every path: 4 ms, so that a dead one is given up within a second. */
#define PACKET_LIFE	10

/* After a failure these are all false at once, and every step below does nothing. */
#define CHECK(cond)		check(__FILE__, __LINE__, #cond, !!(cond), 1)
#define CHECK_EQ(got, want)	check(__FILE__, __LINE__, #got, (long)(got), want)
#define EXPECT(end, event)	expect(__FILE__, __LINE__, end, IB_CM_##event)

/* A copy of an event. */
struct news {
	struct ib_cm_event event;
	struct sa_path_rec primary;
	struct sa_path_rec alternate;
};

/**
 * struct end - a queue pair on one HCA, and the id that connects it
 * @ibdev: the HCA
 * @pd: for all that follows
 * @cq: polled
 * @qp: RC
 * @buffer: room for the messages in flight
 * @dma: its mapping
 * @listener: if it listens; the request's id becomes @id
 * @id: its connection
 * @news: its events, which only the handler adds to
 * @posted: how many there are
 * @read: how many the case has seen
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
	struct news news[MAX_EVENTS];
	unsigned int posted;
	unsigned int read;
	atomic_t migrations;
};

/* On hca0, hca1 and hca2. */
extern struct end ends[3];
extern char failure[256];

bool check(const char *file, int line, const char *what, long got, long want);
/* The end's next event; zeros after a failure. */
struct news *expect(const char *file, int line, struct end *end, enum ib_cm_event_type type);
void expect_quiet(struct end *end);

int ends_init(void);
void ends_exit(void);
void ends_open(void);
void ends_close(void);

u16 end_lid(struct end *end, u32 port_num);
struct sa_path_rec find_path(struct end *from, u32 from_port, struct end *to, u32 to_port);
struct ib_cm_req_param request_for(struct end *end, struct sa_path_rec *path);
struct ib_cm_rep_param reply_for(struct end *end);
void end_listen(struct end *end);
/* Gives @end's queue pair what @id says for @state. Returns the mask. */
int move_qp(struct end *end, struct ib_cm_id *id, enum ib_qp_state state);
void ready_qp(struct end *end, struct ib_cm_id *id);
struct ib_qp_attr query_qp(struct end *end);
/* Checked messages, several in flight. @halfway, unless NULL, is called amid them. */
void stream(struct end *from, struct end *to, void (*halfway)(void));
/* To a file under hcasim's folder in configfs. */
void write_setting(const char *name, const char *text);
int read_setting(const char *name);

#endif /* ENDS_H */
