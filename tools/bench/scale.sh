# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # "round" and the topology are shared with measure
#
# Large fabrics on hcasim, and a storm on many CPUs. Documentation/internals/scaling.rst has the
# method. Each host is an HCA named hN. Removing 1,000 of them takes minutes, so nothing here is
# undone, and each of these rows needs a guest of its own.

readonly LEAF_HOSTS=32 SPINE_PORTS=40 TRACEFS=/sys/kernel/tracing
# The address of each host that exists: IPv4 on RoCE, and a GID on InfiniBand.
host_addresses=()

# make_hcas FIRST COUNT
# One mkdir for all, since a process costs about as much as an HCA.
make_hcas()
{
	seq -f "$HCASIM/hcas/h%g" "$1" $(($2 - 1)) | xargs mkdir
}

# host_mac NUMBER
# Sets mac.
host_mac()
{
	printf -v mac '02:00:00:00:%02x:%02x' $(($1 >> 8)) $(($1 & 255))
}

# A host's interface is a macvlan, and those of one parent form an Ethernet switch.
begin_roce()
{
	echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6
	ip link add lan up type dummy
}

# grow_roce COUNT
# The interfaces come first, because ib_core offers each change of one to every RoCE port.
grow_roce()
{
	local first=${#host_addresses[@]} host mac

	for ((host = first; host < $1; host++)); do
		host_addresses+=("198.18.$((host / 250)).$((host % 250 + 1))")
		host_mac $host
		echo "link add h$host link lan address $mac up type macvlan mode bridge"
		echo "address add ${host_addresses[host]}/32 dev h$host"
	done >/run/batch
	ip -batch /run/batch
	make_hcas "$first" "$1"
	for ((host = first; host < $1; host++)); do
		echo v2 >"$HCASIM/hcas/h$host/1/type"
		echo 4 >"$HCASIM/hcas/h$host/1/gids"
		echo "h$host" >"$HCASIM/hcas/h$host/1/netdev"
		hca_on "h$host"
	done
	wait_for 60 has_gid "h$(($1 - 1))" "${host_addresses[-1]}"
}

# introduce_roce FIRST_SERVER
# Give the servers a route, and make them and the clients neighbours. One ARP request would reach
# every host, and all of that work would fall on our one CPU. A client needs no route, since its
# address names its interface. With one, each lookup would search the routes of all hosts.
introduce_roce()
{
	local client server mac

	ip route flush table main
	for ((server = $1; server < ${#host_addresses[@]}; server++)); do
		echo "route append 198.18.0.0/15 dev h$server"
		for client in "${!host_addresses[@]}"; do
			((client != server)) || continue
			host_mac "$client"
			echo "neighbour replace ${host_addresses[client]} lladdr $mac dev h$server"
			((client < $1)) || continue
			host_mac "$server"
			echo "neighbour replace ${host_addresses[server]} lladdr $mac dev h$client"
		done
	done >/run/batch
	ip -batch /run/batch
}

# A tree: OpenSM and the leaf switches are on one spine switch.
begin_ib()
{
	mkdir "$HCASIM/switches/spine" "$HCASIM/hcas/$SM_HCA"
	echo $SPINE_PORTS >"$HCASIM/switches/spine/ports"
	port_write "$SM_HCA" cable spine/$SPINE_PORTS
	hca_on "$SM_HCA"
	sm_start "sweep_interval 0"
	fault_sa queries count path
}

# grow_ib COUNT
# OpenSM is stopped meanwhile, or it would sweep the fabric again for each new link.
grow_ib()
{
	local first=${#host_addresses[@]} host leaf gid

	sm_signal STOP
	make_hcas "$first" "$1"
	for ((host = first; host < $1; host++)); do
		leaf=$((host / LEAF_HOSTS + 1))
		if ((host % LEAF_HOSTS == 0)); then
			mkdir "$HCASIM/switches/leaf$leaf"
			echo $((LEAF_HOSTS + 1)) >"$HCASIM/switches/leaf$leaf/ports"
			switch_link "leaf$leaf/$((LEAF_HOSTS + 1))" "spine/$leaf"
		fi
		echo "leaf$leaf/$((host % LEAF_HOSTS + 1))" >"$HCASIM/hcas/h$host/1/cable"
		hca_on "h$host"
		read -r gid <"/sys/class/infiniband/h$host/ports/1/gids/0"
		host_addresses+=("$gid")
	done
	sm_signal CONT
	for ((host = first; host < $1; host++)); do
		wait_for 120 port_is ACTIVE "h$host"
	done
	wait_for 60 sm_is_idle
}

introduce_ib()
{
	:
}

# After a sweep each new port queries the SA, up to a second later.
sm_is_idle()
{
	local before

	before=$(port_counter "$SM_HCA" received)
	sleep 1.2
	[ "$(port_counter "$SM_HCA" received)" = "$before" ]
}

# The counters in sysfs do not tell a standard retransmission from an early copy. ib_cm calls
# this function whenever the protocol's timeout has passed without an answer.
count_timeouts()
{
	echo "p:timeouts ib_cm:ibcm_backoff_next_retransmit" >$TRACEFS/kprobe_events
	echo 1 >$TRACEFS/events/kprobes/timeouts/enable
}

# Print the totals of all ports so far, as "FIGURE VALUE" lines.
fabric_totals()
{
	awk '{ sum += $1 } END { print "repeats", sum }' \
		/sys/class/infiniband/*/ports/1/cm_tx_retries/{req,rep,dreq}
	awk '$1 == "no_receive" { sum += $2 } END { print "overruns", sum }' \
		"$HCASIM"/hcas/*/1/counters
	awk '{ print $1, $2 }' $TRACEFS/kprobe_profile
	[ ! -d "$HCASIM/faults/queries" ] || echo "queries $(fault_hits queries)"
}

# sample_fabric roce|ib incast|mesh COLUMN HOSTS PER_PAIR
# The caller's array "totals" has the fabric's totals from before.
sample_fabric()
{
	local figure value figures

	"grow_$1" "$4"
	if [ "$2" = mesh ]; then "introduce_$1" 0; else "introduce_$1" $(($4 - 1)); fi
	figures=$(printf '%s\n' "${host_addresses[@]}" | cmscale "$2" "$5")
	while read -r figure value; do
		record "$2-$1" "$figure" "$3" "$value"
	done <<<"$figures"
	figures=$(fabric_totals)
	while read -r figure value; do
		record "$2-$1" "$figure" "$3" $((value - ${totals[$figure]-0}))
		totals[$figure]=$value
	done <<<"$figures"
}

# sample_scale roce|ib
# The fabric grows from one sample to the next, so nearly all pairs of hosts meet for the first
# time. That is also why there is only one round.
sample_scale()
{
	local -A totals=()
	local round=1

	switch_to ours
	load_hcasim
	set_sysctl net/rdma_ucm/max_backlog 16000
	count_timeouts
	"begin_$1"
	sample_fabric "$1" mesh 0 13 1
	sample_fabric "$1" incast 0 101 16
	sample_fabric "$1" mesh 1 128 1
	sample_fabric "$1" incast 1 1001 16
}

# Eight processes of a job on one rxe port, each with 64 connections to every other. This
# leaves $RESULTS/trace for tools/bench/shares.
trace_job()
{
	local event process

	switch_to ours
	topo_single rxe
	for process in {1..8}; do
		echo "$ADDR4"
	done >/run/job-hosts
	# The emulator translates code when it first runs.
	cmscale mesh 2 </run/job-hosts >/dev/null
	echo 0 >$TRACEFS/tracing_on
	echo mono >$TRACEFS/trace_clock
	echo $((131072 / $(nproc))) >$TRACEFS/buffer_size_kb
	echo 0 >$TRACEFS/options/irq-info
	# Under a hypervisor without paravirtual spinlocks, the slow path skips its tracepoints.
	cat >$TRACEFS/kprobe_events <<-'END'
		p:spin_begin native_queued_spin_lock_slowpath lock=$arg1
		r:spin_end native_queued_spin_lock_slowpath
	END
	for event in lock/contention_begin kprobes/spin_begin; do
		echo stacktrace >"$TRACEFS/events/$event/trigger"
	done
	for event in sched/sched_switch workqueue/workqueue_execute_{start,end} \
		lock/contention_{begin,end} kprobes/spin_{begin,end}; do
		echo 1 >"$TRACEFS/events/$event/enable"
	done
	echo 1 >$TRACEFS/tracing_on
	cmscale mesh 64 </run/job-hosts
	echo 0 >$TRACEFS/tracing_on
	dd if=$TRACEFS/trace of="$RESULTS/trace" obs=256k status=none
}
