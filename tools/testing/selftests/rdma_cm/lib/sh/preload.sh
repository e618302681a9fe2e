# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Debian's programs under libsdp-preload.
#
# needs: sdp.ko libsdp-preload.so rdmacm

readonly WEB_PORT=8080 WEB_BYTES=2000000
# shellcheck disable=SC2034 # for the tests
readonly PRELOAD=(env "LD_PRELOAD=$BUILT/libsdp-preload.so" SDP_DEBUG=1)

# sdp_total PATTERN
# The sum of the counters whose names match.
sdp_total()
{
	local name value total=0

	while read -r name value; do
		[[ ! $name =~ $1 ]] || total=$((total + value))
	done <<<"$(</proc/net/sdpstat)"
	echo $total
}

has_sdp_listener()
{
	[ -n "$(rdmacm sdp show state listening port "$1")" ]
}

# start_nginx FOLDER [WRAPPER]...
# It serves FOLDER/file, of random bytes, and logs a line for each request.
start_nginx()
{
	mkdir -p "$1"
	head -c $WEB_BYTES /dev/urandom >"$1/file"
	cat >"$1/nginx.conf" <<-END
		daemon off; user root; worker_processes 2; pid $1/pid; error_log $1/errors info;
		events {}
		http {
			client_body_temp_path $1; proxy_temp_path $1; fastcgi_temp_path $1;
			uwsgi_temp_path $1; scgi_temp_path $1;
			log_format short '\$status \$uri';
			access_log $1/requests short;
			sendfile on; tcp_nopush on;
			server { listen $WEB_PORT; listen [::]:$WEB_PORT; root $1; }
		}
	END
	"${@:2}" nginx -e stderr -c "$1/nginx.conf" &
	defer stop $! TERM
	# nginx writes this file once it listens.
	wait_for 30 test -s "$1/pid"
}
