# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for rdmacm.

_rdmacm_ports()
{
	local port

	for port in /sys/class/infiniband/*/ports/*; do
		[ -e "$port" ] || continue
		port=${port#/sys/class/infiniband/}
		echo "${port/\/ports/}"
	done
}

# _rdmacm_words OBJECT COMMAND POSITION PREVIOUS
# Print what can come next. The object's position is 0.
_rdmacm_words()
{
	local filter="state exclude src dst sport dport port dev link transport owner pid id not"
	local rules="show add replace delete flush save restore help" policies="default by-route v1 v2"

	case $1,$2,$3,$4 in
	*,*,-1,*)			command ls /var/run/netns 2>/dev/null ;;
	*,*,0,*)
		echo show why ping check monitor stats status reasons kill timeout keepalive gid \
			firewall proxy roce route sdp help -json -pretty -netns -all -Version ;;
	sdp,*,state)
		echo established syn-sent syn-recv fin-wait-1 fin-wait-2 time-wait closed \
			close-wait last-ack listening closing ;;
	*,state | *,exclude)
		echo bound listening resolving-addr resolving-service addr-resolved \
			resolving-route route-resolved connecting responded requested accepted \
			established disconnected failed removed destroyed ;;
	*,transport)			echo infiniband roce iwarp ;;
	*,link | roce,set,2,*)		_rdmacm_ports ;;
	*,dev | *,netdev)		command ls /sys/class/net ;;
	*,policy | roce,set,3,* | roce,add,3,* | roce,replace,3,*)
					echo "$policies" ;;
	*,src | *,dst | *,?port | *,port | *,owner | *,pid | *,id | *,from | *,via | *,count | \
	*,last | *,interval | ping,*,timeout | ping,*,2,* | check,*,timeout | route,*,1,*) ;;
	ping,*,1,*)			compgen -A hostname ;;
	show,*,1,* | kill,*,1,*)	echo "$filter help" ;;
	why,*,1,*)			echo "ended last all $filter help" ;;
	why,*,ended)			echo "last all $filter" ;;
	monitor,*,1,*)			echo "ladder count $filter help" ;;
	show,* | why,* | monitor,* | kill,*)
					echo "$filter and or" ;;
	ping,*)				echo from timeout count interval nodata ;;
	check,*,1,*)			echo timeout help ;;
	route,*)			echo from policy ;;
	stats,*,1,*)			echo show prometheus help ;;
	reasons,*,1,*)			rdmacm reasons | grep -v '^ ' ;;
	timeout,*,1,* | keepalive,*,1,*)
					echo show set unset save restore help ;;
	firewall,*,1,*)			echo show on off save restore help ;;
	gid,*,1,*)			echo show help ;;
	gid,*)				echo link netdev ;;
	roce,*,1,*)			echo "$rules set" ;;
	proxy,*,1,*)			echo "$rules" ;;
	proxy,add,3,* | proxy,replace,3,*)
					echo via ;;
	sdp,*,1,*)			echo show stats cgroup help ;;
	sdp,cgroup,2,*)			echo show add del ;;
	sdp,cgroup,*)			echo self ;;
	sdp,show,*)			echo state port ;;
	esac
}

# Users choose device names, so compare them here instead of letting compgen expand them.
_rdmacm()
{
	local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
	local first=1 words word

	COMPREPLY=()
	while [[ $first -lt $COMP_CWORD && ${COMP_WORDS[first]} == -* ]]; do
		[[ ${COMP_WORDS[first]} != -n* ]] || first=$((first + 1))
		first=$((first + 1))
	done
	if [ "$previous" = restore ]; then
		compopt -o default
		return
	fi
	read -rd '' -a words < <(_rdmacm_words "${COMP_WORDS[first]-}" "${COMP_WORDS[first + 1]-}" \
						$((COMP_CWORD - first)) "$previous")
	for word in "${words[@]}"; do
		[[ $word != "$current"* ]] || COMPREPLY+=("$(printf %q "$word")")
	done
}

complete -F _rdmacm rdmacm
