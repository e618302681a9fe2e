# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# The adapters that our modules do not serve. The package's preinst has a copy of this file.

# Fail with a message if this host has such an adapter. This goes by PCI id, since the adapter's
# driver need not be loaded.
check_adapters()
(
	for device in /sys/bus/pci/devices/*; do
		[ -e "$device/vendor" ] || continue
		case $(cat "$device/vendor"):$(cat "$device/device") in
		0x8086:0x24f[01]) ;;
		*) [ -e "/sys/bus/pci/drivers/hfi1/${device##*/}" ] || continue
		esac
		echo "error: rdma-cm does not support Omni-Path, and this host has such an adapter" \
			"(hfi1) at PCI ${device##*/}. It would make no connections." \
			"Nothing is installed, and the kernel keeps its own modules." >&2
		exit 1
	done
)
