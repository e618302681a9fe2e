# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The kernel's storage protocols, with both ends on one device. Source nfs.sh
# and recovery.sh first. Each protocol has these functions:
#
#	NAME_attach	serve $BACKING on $ADDRESS, and make it appear as $DISK
#	NAME_stop	close the server's listener and connections
#	NAME_start	listen again
#	NAME_recover	do what an administrator must once the device is replaced
#
# needs: nvmet_rdma.ko nvme_rdma.ko ib_isert.ko ib_iser.ko ib_srpt.ko ib_srp.ko iscsid

readonly DISK_MIB=1
readonly DISK_MODEL=rdma_cm_test

# defer_mkdir DIR...
defer_mkdir()
{
	local dir

	mkdir "$@"
	for dir; do
		defer rmdir "$dir"
	done
}

# defer_link TARGET LINK
defer_link()
{
	ln -s "$1" "$2"
	defer rm -f "$2"
}

# put VALUE FILE
put()
{
	echo "$1" >"$2"
}

# with_port PORT
with_port()
{
	[[ $ADDRESS == *:* ]] && echo "[$ADDRESS]:$1" || echo "$ADDRESS:$1"
}

# Set $DISK. Going by the model keeps the tests off a real host's own disks.
find_disk()
{
	local block model

	for block in /sys/block/*; do
		[[ -e $block/device/model && $(<"$block/size") != 0 ]] || continue
		read -r model <"$block/device/model"
		DISK=/dev/${block##*/}
		[[ $model != "$DISK_MODEL" || ! -b $DISK ]] || return 0
	done
	return 1
}

has_no_disk()
{
	! find_disk
}

# For protocols whose client and server both forget a device that has gone.
attach_again()
{
	wait_for 30 has_no_disk
	run_deferred "$attach_depth"
	"$1_attach"
}

# NVMe over Fabrics

readonly NVME_NQN=nqn.2014-08.org.example:rdma-cm
readonly NVME_SUBSYSTEM=$CONFIGFS/nvmet/subsystems/$NVME_NQN
readonly NVME_PORT=$CONFIGFS/nvmet/ports/4420

nvme_start()
{
	ln -s "$NVME_SUBSYSTEM" "$NVME_PORT"/subsystems/
}

nvme_stop()
{
	rm -f "$NVME_PORT"/subsystems/$NVME_NQN
}

nvme_disconnect()
{
	local controller

	for controller in /sys/class/nvme/*; do
		[[ -e $controller && $(<"$controller/subsysnqn") == "$NVME_NQN" ]] || continue
		put 1 "$controller/delete_controller"
	done
}

nvme_export()
{
	local namespace=$NVME_SUBSYSTEM/namespaces/1 family=ipv4

	[[ $ADDRESS != *:* ]] || family=ipv6
	modprobe nvmet_rdma
	defer_mkdir "$NVME_SUBSYSTEM" "$namespace" "$NVME_PORT"
	put 1 "$NVME_SUBSYSTEM"/attr_allow_any_host
	put $DISK_MODEL "$NVME_SUBSYSTEM"/attr_model
	put "$BACKING" "$namespace"/device_path
	put 1 "$namespace"/buffered_io
	put 1 "$namespace"/enable
	put rdma "$NVME_PORT"/addr_trtype
	put $family "$NVME_PORT"/addr_adrfam
	put "$ADDRESS" "$NVME_PORT"/addr_traddr
	put 4420 "$NVME_PORT"/addr_trsvcid
	nvme_start
	defer nvme_stop
}

# nvme_connect [OPTION]
nvme_connect()
{
	local options=transport=rdma,traddr=$ADDRESS,trsvcid=4420,nqn=$NVME_NQN

	modprobe nvme_rdma
	put "$options,queue_size=16,reconnect_delay=1${1:+,$1}" /dev/nvme-fabrics
	defer nvme_disconnect
	wait_for 30 find_disk
}

nvme_attach()
{
	nvme_export
	nvme_connect ""
}

nvme_recover()
{
	attach_again nvme
}

# The SCSI target, behind both iSER and SRP

# scsi_export FABRIC TARGET
# Export $BACKING through a new portal group, $PORTAL_GROUP.
scsi_export()
{
	local store=$CONFIGFS/target/core/fileio_4791/disk fabric=$CONFIGFS/target/$1

	modprobe -a target_core_file sd_mod
	PORTAL_GROUP=$fabric/$2/tpgt_1
	defer_mkdir "${store%/*}" "$store" "$fabric" "$fabric/$2" "$PORTAL_GROUP"{,/lun/lun_0}
	put "fd_dev_name=$BACKING,fd_dev_size=$((DISK_MIB << 20))" "$store/control"
	put 1 "$store/enable"
	put $DISK_MODEL "$store/wwn/product_id"
	defer_link "$store" "$PORTAL_GROUP/lun/lun_0/disk"
}

# iSER

readonly ISER_IQN=iqn.2001-04.org.example:rdma-cm

iser_start()
{
	put 1 "$PORTAL_GROUP/enable"
	put 1 "$iser_portal/iser"
}

iser_stop()
{
	put 0 "$PORTAL_GROUP/enable"
	put 0 "$iser_portal/iser"
}

iscsid_listens()
{
	[[ $(</proc/net/unix) == *@ISCSIADM_ABSTRACT_NAMESPACE* ]]
}

start_iscsid()
{
	! iscsid_listens || fail "this host runs iscsid already"
	defer_mount -t tmpfs tmpfs /etc/iscsi
	put "InitiatorName=$ISER_IQN.initiator" /etc/iscsi/initiatorname.iscsi
	put "node.session.cmds_max = 32" /etc/iscsi/iscsid.conf
	spawn iscsid --foreground
	wait_for 20 iscsid_listens
}

# iser_logout ISCSIADM...
# ib_isert does not survive a logout response whose send fails, and within one host the
# initiator can close soon enough for that. siw fails a send if the peer closes before the call
# returns, so delay the loopback interface. rxe sends no ACK if another CPU has already moved the
# receiving QP to the error state, so a guest does this on one CPU.
iser_logout()
{
	local status=0 cpu=/sys/devices/system/cpu/cpu1/online

	[[ $DRIVER == rxe && -e /run/job && -e $cpu ]] || cpu=/dev/null
	[ "$DRIVER" != siw ] || tc qdisc add dev lo root netem delay 100ms || status=1
	put 0 $cpu || status=1
	"$@" --logout || status=1
	put 1 $cpu || status=1
	[ "$DRIVER" != siw ] || tc qdisc delete dev lo root || status=1
	return $status
}

iser_attach()
{
	local node=(iscsiadm -m node -T "$ISER_IQN" -p "$(with_port 3260)" -I iser)

	modprobe -a ib_isert ib_iser
	scsi_export iscsi $ISER_IQN
	put 0 "$PORTAL_GROUP/attrib/authentication"
	put 0 "$PORTAL_GROUP/attrib/demo_mode_write_protect"
	put 1 "$PORTAL_GROUP/attrib/generate_node_acls"
	# Every portal also listens on TCP, where it would take siw's port.
	iser_portal=$PORTAL_GROUP/np/$(with_port 3260)
	unshare --net mkdir "$iser_portal"
	defer rmdir "$iser_portal"
	iser_start
	defer iser_stop

	start_iscsid
	"${node[@]}" -o new
	"${node[@]}" --login
	defer iser_logout "${node[@]}"
	wait_for 30 find_disk
}

# The session outlives the device, but the target's listener does not.
iser_recover()
{
	iser_stop
	iser_start
}

# SRP

readonly SRP_PORT=5555

srp_start()
{
	put 1 "$PORTAL_GROUP/enable"
	put $SRP_PORT "$CONFIGFS/target/srpt/discovery_auth/rdma_cm_port"
}

srp_stop()
{
	put 0 "$CONFIGFS/target/srpt/discovery_auth/rdma_cm_port"
	put 0 "$PORTAL_GROUP/enable"
}

# srp_disconnect SCSI_HOST_NUMBER
srp_disconnect()
{
	local port=/sys/class/srp_remote_ports/port-$1:1

	[ ! -e "$port" ] || put 1 "$port/delete"
	wait_for 30 test ! -e "/sys/class/scsi_host/host$1"
}

srp_attach()
{
	local gid guid acl lun

	modprobe ib_srpt
	modprobe ib_srp reconnect_delay=1 fast_io_fail_tmo=60
	gid=$(<"/sys/class/infiniband/$RDMA_DEV/ports/1/gids/0")
	gid=${gid//:/}
	scsi_export srpt "0x$gid"
	# An initiator's name is its extension, zero here, and its port's GUID.
	acl=$PORTAL_GROUP/acls/0x0000000000000000${gid:16}
	defer_mkdir "$acl" "$acl/lun_0"
	defer_link "$PORTAL_GROUP/lun/lun_0" "$acl/lun_0/disk"
	srp_start
	defer srp_stop

	guid=$(</sys/module/ib_srpt/parameters/srpt_service_guid)
	put "id_ext=${guid#0x},ioc_guid=${guid#0x},dest=$(with_port $SRP_PORT),queue_size=16" \
		"/sys/class/infiniband_srp/srp-$RDMA_DEV-1/add_target"
	wait_for 30 find_disk
	lun=$(readlink "/sys/block/${DISK##*/}/device")
	lun=${lun##*/}
	defer srp_disconnect "${lun%%:*}"
}

srp_recover()
{
	attach_again srp
}

# NFS/RDMA

nfs_attach()
{
	nfs_serve
	BACKING=$NFS_EXPORT/disk DISK=$NFS_MOUNT/disk
	truncate -s ${DISK_MIB}M "$BACKING"
	nfs_mount 3 "$ADDRESS"
}

nfs_start()
{
	rpc.nfsd --rdma="$NFS_PORT" 2
}

# The client reconnects only when it has a request to send, so give it one.
nfs_stop()
{
	rpc.nfsd 0
	spawn stat -f "$NFS_MOUNT"
}

# The server's wildcard listener takes up a new device by itself.
nfs_recover()
{
	wait_listener "$NFS_PORT"
}

# The cases

read_back()
{
	dd if="$DISK" iflag=direct bs=1M count=$DISK_MIB status=none | cmp - "$CASE_DIR/data"
}

write_and_read_back()
{
	head -c ${DISK_MIB}M /dev/urandom >"$CASE_DIR/data"
	dd if="$CASE_DIR/data" of="$DISK" oflag=direct conv=notrunc,nocreat bs=1M status=none
	cmp "$BACKING" "$CASE_DIR/data"
	read_back
}

# restart_server PROTOCOL
# Keep the server stopped until its client has tried to reconnect.
restart_server()
{
	local refusals

	refusals=$(count_refusals)
	"$1_stop"
	eventually 30 refused_since "$refusals" || refusals=
	# Without a server, even cleaning up would hang.
	"$1_start"
	[ -n "$refusals" ] || fail "the client was not refused while its server was away"
}

# survives PROTOCOL ADDRESS
survives()
{
	ADDRESS=$2 BACKING=$CASE_DIR/disk
	# From a file on overlayfs, the NVMe target would take a block size of 1.
	defer_mount -t tmpfs tmpfs "$CASE_DIR"
	truncate -s ${DISK_MIB}M "$BACKING"
	# shellcheck disable=SC2154 # it is process.sh's
	attach_depth=${#deferred[@]}

	echo "connecting"
	"$1_attach"
	write_and_read_back

	echo "restarting the server"
	restart_server "$1"
	read_back
	write_and_read_back

	echo "replacing the device"
	replace_device
	"$1_recover"
	read_back
	write_and_read_back
}

# storage_case TITLE PROTOCOL ADDRESS
storage_case()
{
	run_case "$1 to $3 moves data, also after losing its server and its device" \
		survives "$2" "$3"
}

# Linux has no 9p server.
refuses_9p()
{
	local refusals

	modprobe -a 9p 9pnet_rdma
	refusals=$(count_refusals)
	refute mount -t 9p -o trans=rdma,port=5640 "$ADDR4" "$CASE_DIR" 2>"$CASE_DIR/error"
	grep "Transport endpoint is not connected" "$CASE_DIR/error"
	wait_for 10 refused_since "$refusals"
}
