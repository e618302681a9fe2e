# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# An NFS/RDMA server and its client, on one machine.
#
# needs: nfsd.ko rpcrdma.ko rpcbind rpc.nfsd mount.nfs

readonly NFS_PORT=20049
readonly NFS_FILE_MIB=4

start_rpcbind()
{
	! pgrep -x rpcbind >/dev/null || return 0
	# A guest has the program, but its package never ran to make this user.
	id _rpc &>/dev/null || echo "_rpc:x:65533:65534::/run/rpcbind:/bin/false" >>/etc/passwd
	install -d -o _rpc /run/rpcbind
	spawn rpcbind -f
	wait_for 20 rpcinfo -p &>/dev/null
}

has_mountd()
{
	[[ $(rpcinfo -p) == *mountd* ]]
}

# Export an empty tmpfs, $NFS_EXPORT, to the topology's addresses.
nfs_serve()
{
	modprobe -a nfsd rpcrdma
	mountpoint -q /proc/fs/nfsd || defer_mount -t nfsd nfsd /proc/fs/nfsd
	[ "$(</proc/fs/nfsd/threads)" = 0 ] || fail "this host runs an NFS server already"

	# Keep away from the host's own exports and client records.
	defer_mount -t tmpfs tmpfs /var/lib/nfs
	mkdir /var/lib/nfs/{v4recovery,export,mount}
	touch /var/lib/nfs/{etab,rmtab}
	NFS_EXPORT=/var/lib/nfs/export NFS_MOUNT=/var/lib/nfs/mount
	defer_mount -t tmpfs tmpfs $NFS_EXPORT

	start_rpcbind
	exportfs -i -o rw,fsid=0,insecure,no_root_squash,no_subtree_check \
		192.0.2.0/24:$NFS_EXPORT "[2001:db8::]/64:$NFS_EXPORT"
	defer exportfs -au
	spawn rpc.mountd --foreground 2>/var/lib/nfs/mountd.log
	wait_for 20 has_mountd
	echo 10 >/proc/fs/nfsd/nfsv4gracetime
	rpc.nfsd --rdma=$NFS_PORT 2
	defer rpc.nfsd 0
	# Without a record of clients, as on Linux 7.3, the grace period has to run out.
	echo Y 2>/dev/null >/proc/fs/nfsd/v4_end_grace || wait_for 30 grep -q Y /proc/fs/nfsd/v4_end_grace
}

# nfs_mount 3|4.2 ADDRESS
nfs_mount()
{
	local options=vers=$1,port=$NFS_PORT,retry=0 host=$2 six='' path=/

	[[ $2 != *:* ]] || host=[$2] six=6
	if [ "$1" = 3 ]; then
		options+=,nolock,mountproto=tcp$six
		path=$NFS_EXPORT
	fi
	defer_mount -t nfs -o "$options,proto=rdma$six" "$host:$path" "$NFS_MOUNT"
	grep -E " $NFS_MOUNT nfs.*vers=$1,.*proto=rdma" /proc/mounts
}

# Write a file through the mount, and read it back past the client's cache.
nfs_round_trip()
{
	local written stored returned

	rm -f "$NFS_MOUNT/file"
	written=$(head -c ${NFS_FILE_MIB}M /dev/urandom | tee "$NFS_MOUNT/file" | checksum)
	stored=$(checksum <"$NFS_EXPORT/file")
	returned=$(dd if="$NFS_MOUNT/file" iflag=direct bs=1M status=none | checksum)
	printf '%s  %s\n' "$written" "written, $NFS_FILE_MIB MiB" "$stored" "on the server" \
		"$returned" "read back"
	expect_eq "the server's checksum" "$stored" "$written"
	expect_eq "the checksum read back" "$returned" "$written"
}

nfs_case()
{
	local ids

	nfs_mount "$@"
	nfs_round_trip
	ids=$(cm_ids state CONNECT)
	echo "$ids"
	grep -E "comm \[rpcrdma\] .* dst-addr [^ ]*:$NFS_PORT" <<<"$ids"
	grep -E "comm \[rpcrdma\] src-addr [^ ]*:$NFS_PORT " <<<"$ids"
}

# nfs_cases DRIVER
nfs_cases()
{
	local version

	topo_single "$1"
	nfs_serve
	for version in 3 4.2; do
		run_case "NFS v$version over IPv4" nfs_case $version "$ADDR4"
		run_case "NFS v$version over IPv6" nfs_case $version "$ADDR6"
	done
}
