/* SPDX-License-Identifier: GPL-2.0 */
/* The quirks of real adapters and their drivers that a simulated HCA can be told to imitate. */
#ifndef HCASIM_QUIRKS_H
#define HCASIM_QUIRKS_H

#include <linux/spinlock.h>
#include <linux/xarray.h>
#include <rdma/ib_mad.h>

struct hcasim_hca;
struct hcasim_packet;
struct hcasim_port;

/* What a receive completion of QP 1 reports in byte_len. */
enum hcasim_byte_len {
	HCASIM_LEN_EXACT,
	HCASIM_LEN_NO_GRH,
	HCASIM_LEN_ARBITRARY,
};

/* Which operation fails on a port while its device is being registered. */
enum hcasim_defect {
	HCASIM_INTACT,
	HCASIM_NO_QP1,
	HCASIM_NO_MAD,
	HCASIM_NO_MODIFY_PORT,
};

/*
 * With zero in every field, the adapter has no quirks. Documentation/internals/hcasim.rst
 * describes each field. hcasim_lock guards them, but @ah_spin_us is also read without it.
 */
struct hcasim_quirks {
	int byte_len;
	int no_network_type;
	int no_smac;
	int no_src_qp;
	int always_vlan;
	int junk;
	int ah_spin_us;
	int one_pkey;
	int grh_required;
	int no_port_events;
	int no_comm_est;
	int strict_mtu;
	/* If 0, communication ids are not rewritten. */
	int id_map_ms;
};

struct hcasim_profile {
	const char *name;
	struct hcasim_quirks quirks;
};

/* Makes the creation of address handles fail. That path must not sleep, so it has a spinlock. */
struct hcasim_ah_fault {
	spinlock_t lock; /* guards the rest; innermost, and taken with interrupts off */
	int error;
	/* The fault lasts until @failed reaches @count or, if @timed, until the time @until. */
	int count;
	bool timed;
	unsigned long until;
	u64 created;
	u64 failed;
	/* How many of @created were created with interrupts off. */
	u64 irqs_off;
};

/* Maps the host's communication ids to those that the HCA uses on the wire. Under hcasim_lock. */
struct hcasim_id_map {
	struct xarray by_host_id;
	struct xarray by_wire_id;
	u32 next_wire_id;
};

/* profile.c. An entry without a name ends the array. */
extern const struct hcasim_profile hcasim_profiles[];

/* address.c. The fault lasts for @ms or, if that is 0, for @count address handles. */
void hcasim_ah_fault_set(struct hcasim_ah_fault *fault, int error, int count, int ms);

/* The rest need hcasim_lock. */

/* quirks.c */
void hcasim_quirks_set(struct hcasim_hca *hca, const struct hcasim_quirks *quirks);
void hcasim_quirks_completion(const struct hcasim_quirks *quirks, const struct hcasim_packet *pkt,
			      struct ib_wc *wc, u8 *grh);
void hcasim_quirks_path_record(const struct hcasim_quirks *quirks, struct ib_mad *mad);

/* id_map.c. The first two rewrite @mad, and return false if it must be dropped. */
bool hcasim_id_map_send(struct hcasim_hca *hca, struct ib_mad *mad);
bool hcasim_id_map_receive(struct hcasim_port *port, struct ib_mad *mad);
void hcasim_id_map_clear(struct hcasim_id_map *map);

#endif /* HCASIM_QUIRKS_H */
