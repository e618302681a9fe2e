/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The scenarios of hosts.sh. In each, a client on one host makes a few
 * attempts to connect to a server on the other. What the two do (scenario_endpoints.c)
 * and what happens to their messages (lossy_relay.c) follows from a seed and the
 * scenario's number. Each scenario runs twice at once, with either host serving.
 */
#ifndef SCENARIO_H
#define SCENARIO_H

#include "check.h"
#include "mad.h"

#define HOSTS			2
#define ATTEMPTS		4
#define MAX_SCENARIOS		120
/* The first few have devices of their own, which are replaced when an end dies. */
#define CRASH_SCENARIOS		8
/* The server's port, and the UDP port of both ends' control messages. */
#define FIRST_PORT		20000
#define SCENARIO_PORT(number, server_host) (FIRST_PORT + (number) * HOSTS + (server_host))

enum answer {
	ACCEPT,
	REJECT_FIRST,		/* but accept the attempt if it comes up again */
	REJECT_ALL,
	NO_LISTENER,
	DIE_AT_REQUEST,
	OUTWAIT_CLIENT,		/* accept only after the client has given up */
};

enum ending {
	CLIENT_DISCONNECTS,
	SERVER_DISCONNECTS,
	CLIENT_DESTROYS,
	CLIENT_DIES,
	SERVER_DIES,
};

/* A duplicate waits for an event and never for a time, so it always finds the same state. */
enum release {
	AT_ANSWER,		/* the receiver's next message, unless that is an MRA */
	AT_END,			/* the attempt is over, and both ends are idle */
	AT_NEXT_REP,		/* the next attempt has been accepted */
};

/* The first such message of an attempt. */
struct fault {
	enum mad_attr attr;	/* 0 for none */
	bool from_server;
};

struct attempt {
	enum answer answer;
	int answer_ms;
	enum ending ending;
	bool keep_ids;		/* after their last event */
	struct fault lose;
	struct fault duplicate;
	enum release release;
};

struct scenario {
	int delay_ms;		/* each way */
	int jitter_ms;
	bool own_addresses;	/* so that it shares no state of a peer with other scenarios */
	bool client_reuses_qpn;
	bool server_reuses_qpn;
	bool crashes;		/* an end that dies takes its device along, and sends nothing */
	struct attempt attempts[ATTEMPTS];
};

enum control_command {
	CONTROL_BEGIN,		/* of an attempt */
	CONTROL_POLL,
	CONTROL_END,
	CONTROL_DIE,
	/* For the relay, from either end: drop the sender's CM messages, or no longer. */
	CONTROL_MUTE,
	CONTROL_UNMUTE,
};

/*
 * A datagram from the client, which the server returns once it has no event
 * left. The relay never loses one, or lets it overtake a standard CM message.
 */
struct control {
	uint8_t command;
	uint8_t attempt;
	uint8_t requests;	/* from the server: how many it has had of this attempt */
	uint8_t disconnecting;	/* from the server: how many ids wait for a DREP */
	uint32_t messages;	/* from the relay: how many the scenario has had */
};

/* A well-mixed function of both. */
uint32_t scenario_hash(uint32_t a, uint32_t b);
struct scenario scenario_new(uint32_t seed, int number);
void scenario_print(const struct scenario *scenario, int number);

#endif
