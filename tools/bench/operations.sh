# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2154 # $round and $column are the caller's
#
# What an administrator waits for: listing ids, the port mapper, loading the modules, reconnecting
# NVMe-oF queues and removing a device. Each is measured small and large.

# shellcheck source-path=SCRIPTDIR/../testing/selftests/rdma_cm
{
	. "$SELFTESTS/lib/sh/portmap.sh"
	. "$SELFTESTS/lib/sh/storage.sh"
}

readonly SCRATCH=/run/operations

# timed ROW COMMAND...
timed()
{
	local start=${EPOCHREALTIME/./}

	"${@:2}" >/dev/null
	record "$1" us "$column" $((${EPOCHREALTIME/./} - start))
}

# take_turns COMMAND...
# As alternate(), for two rivals that both run on our modules.
take_turns()
{
	local round column

	for ((round = 1; round <= ROUNDS; round++)); do
		for column in $((1 - round % 2)) $((round % 2)); do
			"$@"
		done
	done
}

# stay_connected ENDS
# Sets $holder to the pid of a program that has that many established ids.
stay_connected()
{
	local said

	mkdir -p $SCRATCH
	[ -p $SCRATCH/ready ] || mkfifo $SCRATCH/ready
	cmbench -d "$RDMA_DEV" -a "$ADDR4" -b "$PEER4" stay "$1" >$SCRATCH/ready &
	holder=$!
	read -r said <$SCRATCH/ready
	expect_eq "what cmbench says" "$said" ready
}

# time_listings IDS
time_listings()
{
	local commands=("rdma resource show cm_id" "rdmacm show") command

	read -ra command <<<"${commands[column]}"
	timed "show-$1" "${command[@]}"
	timed "json-$1" "${command[0]}" -j "${command[@]:1}"
	[ "$column" = 0 ] || timed "stats-$1" rdmacm stats
}

sample_listings()
{
	local ids holder

	switch_to ours
	topo_single rxe
	# Read the programs from the host before the clock runs.
	rdmacm show
	rdma resource show cm_id
	for ids in 10 10000; do
		stay_connected $ids
		take_turns time_listings $ids
		stop "$holder"
	done
}

# The daemon is ready once it maps a stream service.
time_mapper()
{
	local depth=${#deferred[@]} query="query $ADDR4 999 $ADDR4 80"

	if [ "$column" = 0 ]; then
		start_iwpmd
	else
		start_mapper "# Only the defaults."
	fi
	wait_for 20 consumer_says "$query" "mapped $ADDR4:40000"
	sample mapper-10 listeners 10
	sample mapper-500 listeners 500
	run_deferred "$depth" >/dev/null
}

sample_mappers()
{
	# shellcheck disable=SC2034 # for start_mapper
	local CASE_DIR=$SCRATCH

	mkdir -p $SCRATCH
	switch_to ours
	topo_single siw
	modprobe portmap_consumer
	consumer "register $ADDR4 80 $ADDR4 40000"
	defer consumer unregister
	take_turns time_mapper
}

insert_modules()
{
	local i

	for ((i = ${#CM_MODULES[@]} - 1; i >= 0; i--)); do
		insmod "$STAGING/${STACKS[column]}/${CM_MODULES[i]}.ko"
	done
}

# time_loading DEVICES
time_loading()
{
	timed "load-$1" insert_modules
	timed "unload-$1" rmmod "${CM_MODULES[@]}"
}

sample_loading()
{
	local number

	topo_single rxe
	unload_modules
	take_turns time_loading 1
	for number in {1..7}; do
		add_netdev "cm$number" type dummy
		add_rdma_device rxe "cm$number"
	done
	take_turns time_loading 8
}

# tell_controllers ATTRIBUTE CONTROLLER...
# All of them at once, as when their target fails over. Each write lasts until its work is done.
tell_controllers()
{
	local controller pid pids=()

	for controller in "${@:2}"; do
		put 1 "$controller/$1" &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do
		wait "$pid"
	done
}

# The host gives a controller at most one I/O queue for each CPU. So that any guest has the same
# work, 64 queues are those of 32 controllers, each with an admin and an I/O queue.
time_nvme()
{
	local depth=${#deferred[@]} controllers
	local options=transport=rdma,traddr=$ADDR4,trsvcid=4420,nqn=$NVME_NQN,duplicate_connect

	options+=,queue_size=16,nr_io_queues=1
	modprobe -a nvmet_rdma nvme_rdma
	defer_mkdir "$NVME_SUBSYSTEM" "$NVME_PORT"
	put 1 "$NVME_SUBSYSTEM"/attr_allow_any_host
	put rdma "$NVME_PORT"/addr_trtype
	put ipv4 "$NVME_PORT"/addr_adrfam
	put "$ADDR4" "$NVME_PORT"/addr_traddr
	put 4420 "$NVME_PORT"/addr_trsvcid
	nvme_start
	defer nvme_stop
	defer nvme_disconnect
	for _ in {1..32}; do
		put "$options" /dev/nvme-fabrics
	done
	controllers=(/sys/class/nvme/*)
	expect_eq "the number of queues" \
		$((${#controllers[@]} * $(<"${controllers[0]}/queue_count"))) 64
	timed nvme-64 tell_controllers reset_controller "${controllers[@]}"
	timed nvme-2 tell_controllers reset_controller "${controllers[0]}"
	expect_eq "the controllers' states" "$(sort -u "${controllers[@]/%//state}")" live
	tell_controllers delete_controller "${controllers[@]}"
	run_deferred "$depth"
}

sample_nvme()
{
	use_configfs
	topo_single rxe
	alternate time_nvme
}

time_removals()
{
	local ends holder

	for ends in 10 10000; do
		stay_connected $ends
		timed "removal-$ends" rdma link delete "$RDMA_DEV"
		wait "$holder"
		rdma link add "$RDMA_DEV" type rxe netdev "$NETDEV"
	done
}
