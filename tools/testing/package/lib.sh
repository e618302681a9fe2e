# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the scripts that run inside the small Debian share.

set -eEu -o pipefail
shopt -s inherit_errexit
export LC_ALL=C PATH=/opt/prebuilt:/opt/ccache:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin
# shellcheck source=tools/testing/selftests/rdma_cm/lib/sh/process.sh
. /srv/process.sh

# DKMS and the clone build the modules at the same path, so ccache serves the second build.
use_ccache()
{
	local name

	mkdir /opt/ccache
	for name in {,x86_64-linux-gnu-}gcc-12; do
		ln -s /usr/bin/ccache "/opt/ccache/$name"
	done
	printf '%s\n' cache_dir=/var/cache/ccache max_size=300M depend_mode=true \
		compiler_check=content sloppiness=include_file_ctime,include_file_mtime \
		>/etc/ccache.conf
}

# expect_output TEXT COMMAND...
expect_output()
{
	"${@:2}" 2>&1 | tee /tmp/said
	grep -qF -- "$1" /tmp/said
}

# refuses TEXT COMMAND...
refuses()
{
	refute "${@:2}" &>/tmp/said
	cat /tmp/said
	grep -qF -- "$1" /tmp/said
}

apt_get()
{
	apt-get -y -o APT::Sandbox::User=root -o Dpkg::Use-Pty=0 -o DPkg::Path="$PATH" "$@"
}

# run_kernel_hooks postinst|header_postinst RELEASE
# As the package of a kernel, or of its headers, does.
run_kernel_hooks()
{
	DPKG_MAINTSCRIPT_PACKAGE=linux run-parts --exit-on-error --arg="$2" "/etc/kernel/$1.d"
}

# save_build NAME MODULES SYMVERS
# Save compiled modules for the guest, and for the cases that need not compile them again.
save_build()
{
	install -D -m644 -t "/srv/compiled/$1/modules" "$2"/*.ko*
	install -D -m644 -t "/srv/compiled/$1/kbuild" "$3"
	find "/srv/compiled/$1" -name '*.xz' -exec xz -d {} +
	strip --strip-debug "/srv/compiled/$1"/modules/*.ko
}

# dkms_builds_with COMMAND
dkms_builds_with()
{
	echo "MAKE[0]='$1'" >/etc/dkms/rdma-cm.conf
}
