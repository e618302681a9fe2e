/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of rdmacm share: argument parsing, netlink requests and replies, and output. The
 * program has one thread, so nothing in it needs a lock.
 */
#ifndef RDMACM_H
#define RDMACM_H

#include <stdint.h>
#include <libmnl/libmnl.h>
#include <rdma/rdma_cm_netlink.h>

#include "text.h"

#define DEVICE_NAME_SIZE	64
#define NUMBER_SIZE		sizeof("18446744073709551615")

/* A port of an RDMA device, written DEVICE/PORT. */
struct link {
	char device[DEVICE_NAME_SIZE];
	uint32_t port;		/* 0 if not given */
};

/* One entry of a table of commands. An entry without a name ends the table. */
struct command {
	const char *name;
	int (*run)(struct words *words);
};

/* main.c */
int run_command(struct words *words, const struct command *commands, const char *usage);

/* args.c; each function ends the program if the word is missing or wrong */
extern const char * const policy_names[RDMA_ROCE_POLICY_V2 + 1];

struct link take_link(struct words *words, bool needs_port);
/* Returns the interface's index. */
uint32_t take_netdev(struct words *words);
enum rdma_roce_policy take_policy(struct words *words);
unsigned int take_number(struct words *words, const char *what, unsigned int min, unsigned int max);

/* library.c; ends the program if the library or the function is missing */
void *library_function(const char *library, const char *name);

#define FROM_LIBRARY(library, function) ((typeof(function) *)library_function(library, #function))

/* namespace.c */
extern bool namespace_was_switched;

void enter_namespace(const char *name);
/* Returns the highest exit status. */
int run_in_all_namespaces(int (*run)(struct words *words), struct words *words);

/* netlink.c */
struct request;

/* The attributes of a reply, by type. */
struct reply {
	uint8_t command;
	const struct nlattr *attrs[RDMA_CM_A_MAX + 1];
};

struct request *request_new(uint8_t command, uint16_t flags);
/*
 * Record that the attributes which are put next come from @word, found at @where. If the kernel's
 * extended ack points at one of them, the error message quotes that word.
 */
void request_mark_source(struct request *request, const char *where, const char *word);
void request_put(struct request *request, uint16_t type, const void *data, size_t size);
void request_put_u32(struct request *request, uint16_t type, uint32_t value);
bool request_has(const struct request *request, uint16_t type);
void request_begin_nest(struct request *request, uint16_t type);
void request_end_nest(struct request *request);
void request_free(struct request *request);
/*
 * Send the request, free it, and call @callback, unless that is NULL, for each reply. If the
 * kernel refuses the request, the program ends.
 */
void request_run(struct request *request,
		 void (*callback)(const struct reply *reply, void *context), void *context);
/* As request_run(), but returns false if the id or the connection that it names does not exist. */
bool request_run_if_present(struct request *request);
void request_dump(uint8_t command, void (*callback)(const struct reply *reply, void *context),
		  void *context);
/*
 * As request_dump(), but call @callback as the replies arrive instead of collecting them first.
 * It is for long dumps that the kernel never interrupts. @callback must make no request.
 */
void request_dump_streamed(uint8_t command,
			   void (*callback)(const struct reply *reply, void *context),
			   void *context);
/* As request_dump(), but returns false if rdma_cm is too old to know the command. */
bool request_dump_optional(uint8_t command,
			   void (*callback)(const struct reply *reply, void *context),
			   void *context);
/* Send a sock_diag dump request. Returns 0 or an errno. */
int dump_sockets(const struct nlmsghdr *request,
		 void (*callback)(const struct nlmsghdr *message, void *context), void *context);
/* Dump a table of rtnetlink, such as RTM_GETNEIGH. If that fails, the table counts as empty. */
void dump_routing(uint16_t type, uint8_t family,
		  void (*callback)(const struct nlmsghdr *message, void *context), void *context);
/* Returns NULL if the message has no such attribute after its fixed header. */
const struct nlattr *find_attr(const struct nlmsghdr *message, size_t header_size, uint16_t type);
/* Returns false if no rdma_cm that we can talk to is loaded, or can be loaded now. */
bool rdma_cm_is_ours(void);

enum notify_status { NOTIFY_RECEIVED, NOTIFY_TIMEOUT, NOTIFY_OVERRUN };

void subscribe(const char *group);
/* @notification is valid until the next call. A negative timeout waits for ever. */
enum notify_status next_notification(struct reply *notification, int timeout_ms);

/* reply.c; a missing attribute ends the program, unless the name or comment says otherwise */
struct reply reply_parse(const struct nlmsghdr *message);
uint32_t reply_u32(const struct reply *reply, int type);
uint64_t reply_u64(const struct reply *reply, int type);
uint32_t reply_u32_or_0(const struct reply *reply, int type);
uint64_t reply_u64_or_0(const struct reply *reply, int type);
/* Returns the number of bytes copied, which is 0 if the attribute is missing. */
size_t reply_bytes(const struct reply *reply, int type, void *bytes, size_t max_size);
const char *reply_string(const struct reply *reply, int type);
/* Copies as much of a string as fits, and nothing if the attribute is missing. */
void reply_name(const struct reply *reply, int type, char *name, size_t size);
/* These return a buffer that the next call overwrites. */
const char *reply_address(const struct reply *reply, int type);
const char *reply_prefix(const struct reply *reply);

/* output.c: lists of records, printed one record to a line or as JSON */
void output_set_format(bool json, bool pretty);
bool output_is_json(void);
/* Start a list of records. @name is its JSON key, or NULL if the output has only this list. */
void output_list(const char *name);
/* Print the current record now. This is for streams of records, which have no list. */
void output_flush(void);
void output_record(void);
/* @key names the value in JSON. In text, the value follows @label unless that is NULL. */
void output_string(const char *key, const char *label, const char *value);
void output_number(const char *key, const char *label, uint64_t value);
void output_flag(const char *key, const char *label, bool value);
void output_strings(const char *key, const char *label, const char * const *values, size_t count);
void output_numbers(const char *key, const uint64_t *values, size_t count);
/* JSON gets microseconds; text gets the most readable unit. */
void output_duration(const char *key, const char *label, uint64_t ns);
/* In text, the sentence is printed indented, below the record's line. */
void output_sentence(const char *key, const char *sentence);
void output_finish(void);
/* Before an error message: write pending text, and drop what is pending of unfinished JSON. */
void output_abort(void);
/* Returns a string that the caller frees. */
char *escape(const char *text, const char *also);
/* Returns a buffer that the next call overwrites. */
const char *format_duration(uint64_t ns);
/* Writes up to NUMBER_SIZE bytes, and returns the address of the terminating zero. */
char *format_number(char *text, uint64_t value);
void print_number(uint64_t value);

/* For short words, this is several times faster than fputs(). */
static inline void print_text(const char *text)
{
	for (; *text; text++)
		putchar_unlocked(*text);
}

/* json.c; a @key is NULL outside an object, and must need no escaping */
void json_set_pretty(bool pretty);
/* The number of arrays and objects that are open. */
unsigned int json_depth(void);
/* Write all that precedes a value. The caller then writes the value. */
void json_begin_value(const char *key);
void json_open_array(const char *key);
void json_open_object(const char *key);
/* Close arrays and objects until @depth are left open. Closing the last one ends the line. */
void json_close_to(unsigned int depth);
/* Write a value that is JSON already. */
void json_embed(const char *key, const char *text);
/* In a new process: forget what the parent has open. */
void json_reset(void);

/* fields.c: the output fields that several commands share */
const char *name_of(const char * const *names, size_t count, uint32_t value);
void format_address(char text[INET6_ADDRSTRLEN], const unsigned char *bytes, size_t size);
const char *policy_of(const struct reply *reply);
void output_link(const char *device, uint32_t port);
void show_link(const struct reply *reply);
void show_gid_entry(const struct reply *reply);
const char *netdev_name(uint32_t ifindex);
void output_vrf(uint32_t ifindex);
void show_netdev(const struct reply *reply);
void show_route_source(const struct reply *reply);

/* settings.c */
int settings_save(struct words *words, const char *object, void (*put_lines)(FILE *file));
struct request *settings_read(struct words *words, const char *object, uint8_t command,
			      void (*read_line)(struct request *request, struct words *line));
int settings_restore(struct words *words, const char *object, uint8_t command,
		     void (*read_line)(struct request *request, struct words *line));
void put_prefix(struct request *request, struct words *words);
int send_change(uint8_t command, bool replace, struct words *words,
		void (*put)(struct request *request, struct words *words));

/* status.c; returns true if an installed module differs from the one that is loaded */
bool show_modules(void);

/* The entry point of each object on the command line; each returns the exit status. */
int check_main(struct words *words);
int firewall_main(struct words *words);
int gid_main(struct words *words);
int keepalive_main(struct words *words);
int kill_main(struct words *words);
int monitor_main(struct words *words);
int ping_main(struct words *words);
int proxy_main(struct words *words);
int reasons_main(struct words *words);
int roce_main(struct words *words);
int route_main(struct words *words);
int sdp_cgroup_main(struct words *words);
int sdp_main(struct words *words);
int show_main(struct words *words);
int stats_main(struct words *words);
int status_main(struct words *words);
int timeout_main(struct words *words);
int why_main(struct words *words);

#endif
