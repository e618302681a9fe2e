# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2153 # CM_ATTRIBUTE is wire.sh's
# Dropping, duplicating, delaying and injecting packets on hcasim.

readonly CLASS_SA=3 CLASS_CM=7
declare -rA SA_ATTRIBUTE=([class_port_info]=0x01 [path]=0x35 [mcmember]=0x38)

# fault NAME ACTION [FILE=VALUE]...
# Act on MADs as they arrive at any HCA, on InfiniBand and RoCE alike.
#
#	ACTION	drop, duplicate, delay (by delay_ms=N), count (and do nothing), or
#		reorder (hold until a later MAD of that class has reached that port)
#	which	class=, attribute=, method=, slid=, dlid=, hca= (the receiver);
#		opcode= chooses among all packets, not only MADs
#	when	skip=N passes over the first N; count=N ends after N
fault()
{
	make_folder "$HCASIM/faults/$1" "${@:3}" "action=$2"
}

# fault_cm NAME ACTION MESSAGE [FILE=VALUE]...
# MESSAGE is a key of CM_ATTRIBUTE: req, rep, rtu... Its early copies match too, unless
# copies=0 is given.
fault_cm()
{
	fault "$1" "$2" class=$CLASS_CM "attribute=${CM_ATTRIBUTE[$3]}" "${@:4}"
}

# fault_sa NAME ACTION RECORD [FILE=VALUE]...
# For the queries that reach the SA. RECORD is a key of SA_ATTRIBUTE: path, mcmember.
fault_sa()
{
	fault "$1" "$2" class=$CLASS_SA "attribute=${SA_ATTRIBUTE[$3]}" "hca=$SM_HCA" "${@:4}"
}

# fault_hits NAME
fault_hits()
{
	echo "$(<"$HCASIM/faults/$1/hits")"
}

# fault_has_hit NAME [TIMES]
fault_has_hit()
{
	[ "$(<"$HCASIM/faults/$1/hits")" -ge "${2:-1}" ]
}

# fault_clear NAME
# Remove a fault. Packets that it was holding back are delivered now.
fault_clear()
{
	rmdir "$HCASIM/faults/$1"
}

# inject PORT SLID[,SGID] HEX [P_KEY]
# Make a MAD arrive from QP 1 at SLID. HEX may have spaces; zeros fill it up.
inject()
{
	port_write "$1" inject "$2 ${4:-0xffff} $3"
}
