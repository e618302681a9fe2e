# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Whether the kernel will accept our modules' signatures. The package's preinst has a copy of
# this file.

# Succeeds if this host loads only signed modules, as under Secure Boot. In a chroot, the running
# kernel is another system's and tells nothing.
requires_signed_modules()
{
	[ -d "/lib/modules/$(uname -r)" ] &&
		grep -qsE '^Y|\[(integrity|confidentiality)\]' \
			/sys/module/module/parameters/sig_enforce /sys/kernel/security/lockdown
}

# Print the paths of the key and the certificate that DKMS signs with.
dkms_key_files()
{
	# shellcheck disable=SC2016 # DKMS's settings are written for bash
	kernelver=$(uname -r) bash -c '
		for file in /etc/os-release /etc/dkms/framework.conf \
			    /etc/dkms/framework.conf.d/*.conf; do
			[ ! -e "$file" ] || . "$file" >/dev/null
		done
		if [ "$ID" = ubuntu ] && [ -z "$mok_signing_key" ]; then
			mok_signing_key=/var/lib/shim-signed/mok/MOK.priv
			mok_certificate=/var/lib/shim-signed/mok/MOK.der
		fi
		echo "${mok_signing_key:-/var/lib/dkms/mok.key}" \
			"${mok_certificate:-/var/lib/dkms/mok.pub}"'
}

# kernel_has_key CERTIFICATE
# The kernel names a key by its subject key identifier or, without one, by its serial number.
kernel_has_key()
{
	ids=$(openssl x509 -in "$1" -noout -serial -ext subjectKeyIdentifier 2>/dev/null |
		tr -d ' :' | sed -n 's/^\(serial=\)\?\([0-9A-F]\+\)$/\2: X509/p')
	[ -n "$ids" ] && grep -qsiF "$ids" /proc/keys
}

# Fail, and say how to enrol it, unless the kernel has DKMS's key or is about to be given it.
check_signing_key()
(
	requires_signed_modules || exit 0
	files=$(dkms_key_files)
	key=${files% *} certificate=${files##* }
	! kernel_has_key "$certificate" || exit 0
	if mokutil --test-key "$certificate" 2>&1 | grep -q 'in the enrollment request'; then
		echo "At the next boot, choose \"Enroll MOK\" on the console. Otherwise the kernel" \
			"rejects rdma-cm's modules, and loads the stock ones." >&2
		exit 0
	fi

	exec >&2
	echo "This kernel loads only signed modules (Secure Boot), and the key that DKMS signs" \
		"with is not enrolled. To enrol it, run as root:"
	if [ ! -e "$certificate" ]; then
		echo "  mkdir -p ${certificate%/*}"
		echo "  openssl req -new -x509 -nodes -days 36500 -newkey rsa:2048" \
			"-subj '/CN=DKMS module signing key' -keyout $key -outform DER -out $certificate"
	fi
	echo "  mokutil --import $certificate"
	echo "At the next boot, choose \"Enroll MOK\" on the console and give the same password."
	exit 1
)
