/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMACM_H
#define RDMACM_H

#include <stdint.h>
#include <libmnl/libmnl.h>
#include <rdma/rdma_cm_netlink.h>

#include "text.h"

#define DEVICE_NAME_SIZE 64

struct link {
	char device[DEVICE_NAME_SIZE];
	uint32_t port;		/* 0 if not given */
};

/* A table of commands ends with one that has no name. */
struct command {
	const char *name;
	int (*run)(struct words *words);
};

/* main.c */
int run_command(struct words *words, const struct command *commands, const char *usage);

/* names.c; each function ends the program if the word is missing or wrong */
extern const char * const policy_names[RDMA_ROCE_POLICY_V2 + 1];

struct link take_link(struct words *words, bool needs_port);
/* Returns its index. */
uint32_t take_netdev(struct words *words);
enum rdma_roce_policy take_policy(struct words *words);
unsigned int take_number(struct words *words, const char *what, unsigned int min, unsigned int max);

/* netlink.c */
struct request;

/* The attributes of a reply, by type. */
struct reply {
	uint8_t command;
	const struct nlattr *attrs[RDMA_CM_A_MAX + 1];
};

struct request *request_new(uint8_t command, uint16_t flags);
/* Errors about the attributes that follow are blamed on @word, found @where. */
void request_mark_source(struct request *request, const char *where, const char *word);
void request_put(struct request *request, uint16_t type, const void *data, size_t size);
void request_put_u32(struct request *request, uint16_t type, uint32_t value);
bool request_has(const struct request *request, uint16_t type);
void request_begin_nest(struct request *request, uint16_t type);
void request_end_nest(struct request *request);
void request_free(struct request *request);
/* Frees the request, and ends the program if the kernel refuses it. @take may be NULL. */
void request_run(struct request *request,
		 void (*callback)(const struct reply *reply, void *context), void *context);
void request_dump(uint8_t command, void (*callback)(const struct reply *reply, void *context),
		  void *context);
/* Shows nothing if the loaded rdma_cm is too old for the command. */
void request_dump_optional(uint8_t command,
			   void (*callback)(const struct reply *reply, void *context),
			   void *context);
/* Through sock_diag. Returns 0 or an errno. */
int dump_sockets(const struct nlmsghdr *request,
		 void (*callback)(const struct nlmsghdr *message, void *context), void *context);

enum notify_status { NOTIFY_RECEIVED, NOTIFY_TIMEOUT, NOTIFY_OVERRUN };

void subscribe(const char *group);
/* @notice is good until the next call. With a negative timeout it waits for ever. */
enum notify_status next_notification(struct reply *notification, int timeout_ms);

/* reply.c; unless it says otherwise, a missing attribute ends the program */
struct reply reply_parse(const struct nlmsghdr *message);
uint32_t reply_u32(const struct reply *reply, int type);
uint64_t reply_u64(const struct reply *reply, int type);
uint32_t reply_u32_or_0(const struct reply *reply, int type);
uint64_t reply_u64_or_0(const struct reply *reply, int type);
/* Returns how many it has copied; none if it is missing. */
size_t reply_bytes(const struct reply *reply, int type, void *bytes, size_t max_size);
const char *reply_string(const struct reply *reply, int type);
/* Copies what fits, and nothing if it is missing. */
void reply_name(const struct reply *reply, int type, char *name, size_t size);
/* These return a buffer that the next call overwrites. */
const char *reply_address(const struct reply *reply, int type);
const char *reply_prefix(const struct reply *reply);

/* output.c: lists of records, one to a line or as JSON */
void output_set_format(bool json, bool pretty);
bool output_is_json(void);
/* The only list has no @name. */
void output_list(const char *name);
/* In place of a list: each record is printed by itself, when it is flushed. */
void output_flush(void);
void output_record(void);
/* In text, the value follows @label unless that is NULL. */
void output_string(const char *key, const char *label, const char *value);
void output_number(const char *key, const char *label, uint64_t value);
void output_flag(const char *key, const char *label, bool value);
void output_strings(const char *key, const char *label, const char * const *values, size_t count);
void output_numbers(const char *key, const uint64_t *values, size_t count);
/* JSON has microseconds. */
void output_duration(const char *key, const char *label, uint64_t ns);
/* In text, on lines of its own below the record's. */
void output_sentence(const char *key, const char *sentence);
void output_finish(void);
/* These return a string to be freed. */
char *escape(const char *text, const char *also);
char *format_duration(uint64_t ns);

/* fields.c: those that several commands show */
const char *name_of(const char * const *names, size_t count, uint32_t value);
const char *policy_of(const struct reply *reply);
void output_link(const char *device, uint32_t port);
void show_link(const struct reply *reply);
void show_gid_entry(const struct reply *reply);
const char *netdev_name(uint32_t ifindex);
void show_netdev(const struct reply *reply);
void show_route_source(const struct reply *reply);

/* saved.c */
int settings_save(struct words *words, const char *object, void (*put_lines)(FILE *file));
struct request *settings_read(struct words *words, const char *object, uint8_t command,
			      void (*read_line)(struct request *request, struct words *line));
int settings_restore(struct words *words, const char *object, uint8_t command,
		     void (*read_line)(struct request *request, struct words *line));

/* rules.c: what the RoCE rules and the proxies share */
void put_prefix(struct request *request, struct words *words);
int send_change(uint8_t command, bool replace, struct words *words,
		void (*put)(struct request *request, struct words *words));

/* route.c */
struct address put_address(struct request *request, struct words *words, uint16_t type);

int gid_main(struct words *words);
int monitor_main(struct words *words);
int ping_main(struct words *words);
int proxy_main(struct words *words);
int reasons_main(struct words *words);
int roce_main(struct words *words);
int route_main(struct words *words);
int sdp_main(struct words *words);
int show_main(struct words *words);
int stats_main(struct words *words);
int status_main(struct words *words);
int timeout_main(struct words *words);
int why_main(struct words *words);

#endif
