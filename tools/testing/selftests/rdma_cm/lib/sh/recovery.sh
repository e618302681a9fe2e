# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Taking a server or a device away from a kernel consumer.

# Print how many of this end's connection requests have been refused so far.
count_refusals()
{
	if [ "$DRIVER" = rxe ]; then
		echo "$(<"/sys/class/infiniband/$RDMA_DEV/ports/1/cm_rx_msgs/rej")"
	else
		awk '$1 == "Tcp:" && column { print $column }
		     $1 == "Tcp:" { for (i = 2; i <= NF; i++) if ($i == "AttemptFails") column = i }
		    ' /proc/net/snmp
	fi
}

# refused_since COUNT
refused_since()
{
	local count

	count=$(count_refusals) && [ "$count" -gt "$1" ]
}

# Delete the topology's device, whoever uses it, and make another like it.
replace_device()
{
	rdma link delete "$RDMA_DEV"
	refute test -e "/sys/class/infiniband/$RDMA_DEV"
	rdma link add "$RDMA_DEV" type "$DRIVER" netdev "$NETDEV"
}
