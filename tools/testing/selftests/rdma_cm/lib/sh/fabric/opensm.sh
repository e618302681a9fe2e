# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# OpenSM. It outlives the case that starts it, and ends with the fabric.

sm_is_up()
{
	[[ $(<"$FABRIC_DIR/opensm/log") == *"SUBNET UP"* ]]
}

# sm_start [SETTING]...
# Start OpenSM and wait for its first sweep. A setting is a line of opensm.conf:
# "lmc 2", "partition_config_file FILE", or "subnet_timeout 12" for an RC that
# gives up in half a second and not in 17. The log is $FABRIC_DIR/opensm/log.
sm_start()
{
	local dir=$FABRIC_DIR/opensm

	[ ! -e "$dir/pid" ] || fail "OpenSM runs already"
	mkdir -p "$dir"
	: >"$dir/log"
	echo "Default=0x7fff, ipoib: ALL=full;" >"$dir/partitions"
	printf '%s\n' "guid $(port_guid "$SM_HCA")" "log_file $dir/log" "force_log_flush TRUE" \
		"dump_files_dir $dir" "partition_config_file $dir/partitions" \
		"transaction_timeout 1000" "$@" >"$dir/conf"
	(
		OSM_CACHE_DIR=$dir setsid opensm --config "$dir/conf" </dev/null &>"$dir/output" &
		echo $! >"$dir/pid"
	)
	eventually 30 sm_is_up ||
		fail "OpenSM did not finish: $(tail -n 30 "$dir/output" "$dir/log")"
}

# sm_signal SIGNAL
# HUP has it read the partition file and sweep; STOP and CONT make the SA silent.
sm_signal()
{
	kill -"$1" "$(<"$FABRIC_DIR/opensm/pid")"
}

# Kill OpenSM, as in a crash: the ports stay ACTIVE, and SA queries get no answer.
sm_stop()
{
	local file=$FABRIC_DIR/opensm/pid

	[ -e "$file" ] || return 0
	sm_signal KILL
	wait_for 20 has_ended "$(<"$file")"
	rm "$file"
}

# sm_restart [SETTING]...
# The ports keep their LIDs. They get CLIENT_REREGISTER, since the SA has lost its multicast groups.
sm_restart()
{
	sm_stop
	sm_start "$@"
}

# sm_set_lid PORT LID [SETTING]...
# Restart OpenSM with another LID on record for the port.
sm_set_lid()
{
	local guid lmc file=$FABRIC_DIR/opensm/guid2lid

	guid=$(port_guid "$1")
	lmc=$(port_attribute "$1" lid_mask_count)
	wait_for 20 grep -q "^$guid " "$file"
	sm_stop
	sed -i "s/^$guid .*/$(printf '%s 0x%04x 0x%04x' "$guid" "$2" $(($2 + (1 << lmc) - 1)))/" \
		"$file"
	sm_start "${@:3}"
	expect_eq "the LID of $1" "$(port_lid "$1")" $(($2))
}

# port_set_lid PORT LID
# Change the LID at once, in the port and the switch only. The SA goes on answering with the
# old LID, and OpenSM's next full sweep restores that.
port_set_lid()
{
	port_write "$1" lid "$2"
}
