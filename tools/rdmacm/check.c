// SPDX-License-Identifier: GPL-2.0
/*
 * rdmacm check: try each port of this host, and look for the known traps. It changes no setting,
 * and connects to nothing but its own listeners.
 */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/utsname.h>

#include <cm_common/module.h>

#include "check.h"
#include "connection.h"

#define ADVICE_NO_ADDRESS \
	"No IP address of this network namespace leads to the port, so programs cannot use it by address: give %s one."
#define ADVICE_NO_PORT \
	"There is no active RDMA port: see \"rdma link\", and bring one up, load the adapter's driver or add a soft device (rxe or siw)."

static const char usage[] = "Usage: rdmacm check [ timeout TIME ]\n";

static unsigned int findings[VERDICT_FAULT + 1];

void begin_finding(enum verdict verdict, const char *check, const struct port *port,
		   const struct local_address *local)
{
	static const char * const names[] = { "ok", "skipped", "warning", "fault" };

	findings[verdict]++;
	output_record();
	output_string("result", NULL, names[verdict]);
	if (!output_is_json())
		printf("%*s", (int)(strlen("warning") - strlen(names[verdict])), "");
	output_string("check", NULL, check);
	if (port)
		output_link(port->link.device, port->link.port);
	if (!local)
		return;
	output_string("netdev", "netdev", netdev_name(local->ifindex));
	output_vrf(local->vrf);
	output_string("address", "address", local->text);
}

void advise(const char *format, ...)
{
	char *sentence;
	va_list args;

	va_start(args, format);
	if (vasprintf(&sentence, format, args) < 0)
		check_alloc(NULL);
	va_end(args);
	output_sentence("sentence", sentence);
	free(sentence);
}

void advise_on_failure(const struct failure *failure)
{
	output_string("reason", NULL, failure->reason);
	output_sentence("sentence", explain_failure(failure));
}

struct failure failure_at(const struct port *port, const struct local_address *local)
{
	struct failure failure = {
		.id_info = { .port = port->link.port, .transport = port->transport },
	};

	memcpy(failure.id_info.device, port->link.device, sizeof(failure.id_info.device));
	if (local) {
		failure.id_info.ifindex = local->ifindex;
		set_endpoint(&failure.id_info.local, &local->address, 0);
	}
	return failure;
}

static const struct local_address *first_address(const struct inventory *inventory,
						 const struct port *port)
{
	const struct local_address *local;

	for (local = inventory->addresses; local->ifindex; local++)
		if (local->port == port)
			return local;
	return NULL;
}

/* A port that is down and has no address is a spare. Returns true if the port should work. */
static bool check_port_state(const struct port *port, const struct local_address *local)
{
	struct failure failure = failure_at(port, local);
	enum verdict verdict = VERDICT_FAULT;

	if (port->state == PORT_DOWN && !local)
		verdict = VERDICT_SKIPPED;
	else if (port->transport == RDMA_CM_TRANSPORT_INFINIBAND &&
		 (port->state == PORT_INIT || port->state == PORT_ARMED))
		set_reason(&failure, REASON_SA_UNKNOWN);
	else if (port->state < PORT_ACTIVE)
		set_reason(&failure, REASON_LINK_DOWN);
	else if (*port->unusable.reason)
		failure = port->unusable;
	else
		verdict = VERDICT_OK;

	begin_finding(verdict, "port", port, NULL);
	output_string("transport", "transport", transport_name(port->transport));
	if (verdict == VERDICT_SKIPPED)
		advise("The port is down and has no IP address, so it is taken to be unused.");
	else if (verdict == VERDICT_FAULT)
		advise_on_failure(&failure);
	return verdict == VERDICT_OK;
}

/* A port can be active without its interface, as rxe's is, and still connect to itself. */
static void report_no_link(const struct local_address *local)
{
	struct failure failure = { .id_info.ifindex = local->ifindex };

	set_reason(&failure, REASON_LINK_DOWN);
	begin_finding(VERDICT_FAULT, "port", local->port, local);
	advise_on_failure(&failure);
}

static void check_connections(const struct inventory *inventory, const struct port *port,
			      int timeout_ms)
{
	const struct local_address *local;

	if (!first_address(inventory, port)) {
		begin_finding(VERDICT_WARNING, "connection", port, NULL);
		advise(ADVICE_NO_ADDRESS, port->transport == RDMA_CM_TRANSPORT_INFINIBAND ?
		       "its IPoIB interface (module ib_ipoib)" : "its interface");
	}
	for (local = inventory->addresses; local->ifindex; local++) {
		if (local->port != port || !local->is_first)
			continue;
		if (!output_is_json())
			output_flush();
		if (local->has_link)
			check_loopback(local, timeout_ms);
		else
			report_no_link(local);
	}
}

static void check_ports(const struct inventory *inventory, int timeout_ms)
{
	const struct port *port;
	bool any_works = false;

	for (port = inventory->ports; port->link.port; port++) {
		if (!check_port_state(port, first_address(inventory, port)))
			continue;
		any_works = true;
		check_connections(inventory, port, timeout_ms);
	}
	if (any_works || findings[VERDICT_FAULT])
		return;
	begin_finding(VERDICT_FAULT, "port", NULL, NULL);
	advise(ADVICE_NO_PORT);
}

/* If no rdma_cm is loaded, the first request loads the one that is installed. */
static bool check_modules(void)
{
	bool ours = rdma_cm_is_ours();

	begin_finding(ours ? VERDICT_OK : VERDICT_FAULT, "modules", NULL, NULL);
	if (!ours)
		advise("%s, so nothing else can be checked: see \"rdmacm status\".",
		       access("/sys/module/rdma_cm", F_OK) ? "Our rdma_cm is not loaded" :
		       "The loaded rdma_cm is the distribution's");
	return ours;
}

/* What the reader of a bug report would ask for next. */
static void show_context(bool with_failures)
{
	struct failure *failures;
	struct utsname system;
	size_t count, i;

	uname(&system);
	json_close_to(1);
	output_string("version", NULL, CM_MODULE_VERSION);
	output_string("kernel", NULL, system.release);
	output_number("faults", NULL, findings[VERDICT_FAULT]);
	output_number("warnings", NULL, findings[VERDICT_WARNING]);
	show_modules();
	output_list("failures");
	if (!with_failures)
		return;
	failures = fetch_failures(&count);
	for (i = 0; i < count; i++)
		show_past_failure(&failures[i]);
	free(failures);
}

int check_main(struct words *words)
{
	int timeout_ms = DEFAULT_TIMEOUT_MS;
	struct inventory inventory;
	bool ours;

	if (take_if(words, "help"))
		return fputs(usage, stdout) < 0;
	if (take_if(words, "timeout"))
		timeout_ms = take_time_within(words, 1, RDMA_CM_MAX_TIMEOUT_MS, NULL);
	take_end(words);

	output_list("checks");
	ours = check_modules();
	if (ours) {
		take_inventory(&inventory);
		check_ports(&inventory, timeout_ms);
		check_arp(&inventory);
		check_mtus(&inventory);
		check_siw(&inventory);
		free_inventory(&inventory);
	}
	if (output_is_json()) {
		show_context(ours);
	} else {
		output_finish();
		printf("Faults: %u. Warnings: %u. To try the network too, run \"rdmacm ping\".\n",
		       findings[VERDICT_FAULT], findings[VERDICT_WARNING]);
	}
	return findings[VERDICT_FAULT] ? EXIT_REFUSED : EXIT_OK;
}
