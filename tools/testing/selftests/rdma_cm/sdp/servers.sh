#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Servers on guest 1 go through their ordinary operations while guest 0 sends requests, each on a
# new connection. None may fail, and none may fall back to TCP.
#
# needs: rdma_rxe.ko nginx haproxy curl busybox python3
# guest: --pair --timeout 240

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/preload.sh"
. "$SELFTESTS/lib/sh/rdmacm.sh"

readonly WEB=/run/web BATCH=10
readonly QUIET_PRELOAD=(env "LD_PRELOAD=$BUILT/libsdp-preload.so")

fetch_batch()
{
	local opens fallbacks

	opens=$(sdp_total ActiveOpens) fallbacks=$(sdp_total Fallbacks)
	expect_eq "the answers" "$("${QUIET_PRELOAD[@]}" curl -sS -m 20 -H "Connection: close" \
		"http://$PEER4:$WEB_PORT/word?[1-$BATCH]" | grep -c served)" "$BATCH"
	expect_eq "the connections by SDP" $(($(sdp_total ActiveOpens) - opens)) "$BATCH"
	expect_eq "the fallbacks" "$(sdp_total Fallbacks)" "$fallbacks"
}

# under_load COMMAND...
# Guest 1 runs the command. Guest 0 sends requests from before that until after.
under_load()
{
	local done=$SYNC_DIR/done

	barrier
	on_guest 0 fetch_batch
	barrier
	if [ "$GUEST" = 1 ]; then
		"$@"
		: >"$done"
	else
		until [ -e "$done" ] || has_left 1; do
			fetch_batch
		done
		fetch_batch
	fi
	barrier
	on_guest 1 rm "$done"
	barrier
}

stop_daemon()
{
	local pid

	pid=$(<"$1")
	kill "$pid"
	wait_for 30 has_ended "$pid"
}

count_workers()
{
	grep -c "start worker process " "$WEB"/errors
}

has_started_workers()
{
	[ "$(count_workers)" -ge "$1" ]
}

reload_nginx()
{
	kill -HUP "$(<"$WEB"/pid)"
	wait_for 30 has_started_workers 6
}

upgrade_nginx()
{
	local old

	old=$(<"$WEB"/pid)
	kill -USR2 "$old"
	wait_for 30 has_started_workers 9
	kill -QUIT "$old"
	wait_for 30 has_ended "$old"
}

nginx_operations()
{
	if [ "$GUEST" = 1 ]; then
		cat >"$WEB"/nginx.conf <<-END
			user root; worker_processes 3; pid $WEB/pid; error_log $WEB/errors notice;
			events {}
			http {
				client_body_temp_path $WEB; proxy_temp_path $WEB; fastcgi_temp_path $WEB;
				uwsgi_temp_path $WEB; scgi_temp_path $WEB; access_log off;
				server { listen $WEB_PORT reuseport; root $WEB; }
			}
		END
		"${QUIET_PRELOAD[@]}" "$(command -v nginx)" -e "$WEB"/errors -c "$WEB"/nginx.conf
		wait_for 30 has_started_workers 3
		defer stop_daemon "$WEB"/pid
	fi
	under_load reload_nginx
	under_load upgrade_nginx
}

start_haproxy()
{
	"${QUIET_PRELOAD[@]}" haproxy -D -f "$WEB"/haproxy.cfg -p "$WEB"/pid "$@"
}

# replace_haproxy [OPTION]...
replace_haproxy()
{
	local old

	old=$(<"$WEB"/pid)
	start_haproxy "$@" -sf "$old"
	wait_for 30 has_ended "$old"
}

# Without -x, haproxy closes a listener that may have a client in its queue, on TCP too.
haproxy_operations()
{
	if [ "$GUEST" = 1 ]; then
		cat >"$WEB"/haproxy.cfg <<-END
			global
			nbthread 1
			maxconn 100
			stats socket $WEB/admin level admin expose-fd listeners
			frontend web
			mode http
			timeout client 20s
			bind :$WEB_PORT
			http-request return status 200 content-type text/plain file $WEB/word
		END
		start_haproxy
		defer stop_daemon "$WEB"/pid
		replace_haproxy
	fi
	under_load replace_haproxy -x "$WEB"/admin
}

# As systemd does, a process without the library listens and passes the socket on.
socket_activation()
{
	if [ "$GUEST" = 1 ]; then
		spawn python3 -S -c "
import os, socket, sys
listener = socket.create_server(('', $WEB_PORT))
assert listener.fileno() == 3
listener.set_inheritable(True)
os.environ.update(LISTEN_FDS='1', LISTEN_PID=str(os.getpid()), NGINX='3;')
os.execvp(sys.argv[1], sys.argv[1:])" \
			"${QUIET_PRELOAD[@]}" nginx -e "$WEB"/errors -c "$WEB"/nginx.conf -g "daemon off;"
		defer stop $! TERM
		wait_for 30 has_sdp_listener "$WEB_PORT"
	fi
	under_load true
}

in_cgroup()
{
	# shellcheck disable=SC2016 # for the inner shell
	sh -c 'echo $$ >/sys/fs/cgroup/service/inner/cgroup.procs && exec "$@"' - "$@"
}

static_programs()
{
	local cgroup=/sys/fs/cgroup/service before

	defer_mount -t bpf bpf /sys/fs/bpf
	mkdir -p "$cgroup"/inner
	defer rmdir "$cgroup"/inner "$cgroup"
	refuses 2 "not the folder of a cgroup" rdmacm sdp cgroup add /tmp
	if [[ $(uname -r) == 6.1.* || ! -e /sys/kernel/btf/vmlinux ]]; then
		refuses 2 "Linux 6.6 or later" rdmacm sdp cgroup add "$cgroup"
		return
	fi
	rdmacm sdp cgroup add "$cgroup"
	expect_eq "the cgroups" "$(rdmacm sdp cgroup)" "$cgroup"
	refute rmmod sdp
	if [ "$GUEST" = 1 ]; then
		in_cgroup busybox httpd -p "$WEB_PORT" -h "$WEB"
		has_all "$(rdmacm sdp show state listening)" "owner busybox pid"
	fi
	barrier
	if [ "$GUEST" = 0 ]; then
		before=$(sdp_total ActiveOpens)
		expect_eq "the page" "$(busybox wget -qO- "http://$PEER4:$WEB_PORT/word")" served
		expect_eq "the connections from outside" "$(sdp_total ActiveOpens)" "$before"
		expect_eq "the page" "$(in_cgroup busybox wget -qO- "http://$PEER4:$WEB_PORT/word")" served
		expect_eq "the connections by SDP" "$(sdp_total ActiveOpens)" $((before + 1))
	fi
	barrier
	echo 1 >"$cgroup"/cgroup.kill
	wait_for 10 grep -q "populated 0" "$cgroup"/cgroup.events
	rdmacm sdp cgroup del "$cgroup"
	expect_eq "whether sdp is pinned" "$(</sys/module/sdp/parameters/pinned)" N
}

begin_test
modprobe sdp
mountpoint -q /sys/fs/cgroup || defer_mount -t cgroup2 cgroup2 /sys/fs/cgroup
mkdir -p $WEB
echo served >$WEB/word
topo_cable rxe
run_case "nginx with SO_REUSEPORT, through a reload and a binary upgrade" nginx_operations
run_case "a socket-activated service" socket_activation
run_case "haproxy, through -sf" haproxy_operations
run_case "static programs in a cgroup" static_programs
end_test
