/* SPDX-License-Identifier: GPL-2.0 */
/* Ways in which real adapters and their drivers differ from a forgiving one. */
#ifndef HCASIM_QUIRKS_H
#define HCASIM_QUIRKS_H

#include <linux/spinlock.h>
#include <linux/xarray.h>
#include <rdma/ib_mad.h>

struct hcasim_hca;
struct hcasim_packet;
struct hcasim_port;

/* What a receive completion of QP 1 gives as its length. */
enum hcasim_byte_len {
	HCASIM_LEN_EXACT,
	HCASIM_LEN_NO_GRH,
	HCASIM_LEN_ARBITRARY,
};

/* What a port refuses while it is being registered. */
enum hcasim_defect {
	HCASIM_INTACT,
	HCASIM_NO_QP1,
	HCASIM_NO_MAD,
	HCASIM_NO_MODIFY_PORT,
};

/*
 * Zero in every field is the forgiving adapter; Documentation/internals/hcasim.rst describes each.
 * hcasim_lock guards them. @ah_spin_us is also read without it.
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
	/* 0: communication ids are not rewritten. */
	int id_map_ms;
};

struct hcasim_profile {
	const char *name;
	struct hcasim_quirks quirks;
};

/* Which of an HCA's coming address handles fail. Creating one may not sleep. */
struct hcasim_ah_fault {
	spinlock_t lock; /* guards the rest; innermost, and taken with interrupts off */
	int error;
	/* It lasts until @failed has reached @count or, if @timed, until @until. */
	int count;
	bool timed;
	unsigned long until;
	u64 created;
	u64 failed;
	/* Of @created, how many with interrupts off. */
	u64 irqs_off;
};

/* The communication ids that an HCA has put in place of its host's. hcasim_lock guards it. */
struct hcasim_id_map {
	struct xarray by_host_id;
	struct xarray by_wire_id;
	u32 next_wire_id;
};

/* profile.c; the last has no name */
extern const struct hcasim_profile hcasim_profiles[];

/* address.c; @ms counts if it is not 0, and otherwise @count */
void hcasim_ah_fault_set(struct hcasim_ah_fault *fault, int error, int count, int ms);

/* The rest need hcasim_lock. */

/* quirks.c */
void hcasim_quirks_set(struct hcasim_hca *hca, const struct hcasim_quirks *quirks);
void hcasim_quirks_completion(const struct hcasim_quirks *quirks, const struct hcasim_packet *pkt,
			      struct ib_wc *wc, u8 *grh);
void hcasim_quirks_path_record(const struct hcasim_quirks *quirks, struct ib_mad *mad);

/* id_map.c; the first two rewrite @mad, and return false if it is to be dropped */
bool hcasim_id_map_send(struct hcasim_hca *hca, struct ib_mad *mad);
bool hcasim_id_map_receive(struct hcasim_port *port, struct ib_mad *mad);
void hcasim_id_map_clear(struct hcasim_id_map *map);

#endif /* HCASIM_QUIRKS_H */
