"""Two hosts for mpirun, with InfiniBand adapters that exist only in sysfs.

They are namespaces: each has a name of its own, and they share a network that leads nowhere else.
"""

import shutil
import subprocess

import pytest

UNSHARE = ["unshare", "--map-root-user", "--mount", "--net"]

# In the place of ssh. Like it, this hands on none of mpirun's environment.
LOGIN = """#!/bin/sh
exec env -i PATH=/usr/bin:/bin HOME="$HOME" unshare --uts --mount sh -ec '
  hostname "$1"
  [ ! -d "$0/$1" ] || mount --bind "$0/$1" /sys/class
  shift
  exec sh -c "$*"' "$(dirname "$0")" "$@"
"""

# After this, $on_two_hosts holds mpirun's options for a rank on each.
SET_UP = """
ip link set lo up
ip link add fabric type veth peer name other-end
ip address add 10.78.0.1/24 dev fabric
for end in fabric other-end; do ip link set "$end" up; done
on_two_hosts=(--allow-run-as-root --host n1,n2 -np 2 --bind-to none
  --prtemca plm_ssh_agent "$PWD/hosts/login")
"""


def make_hosts(folder):
    """For a script that starts with SET_UP, in `folder` and under UNSHARE."""
    if not shutil.which("ip", path="/usr/bin:/bin"):
        pytest.skip("iproute2 is not installed")
    if subprocess.run([*UNSHARE, "true"]).returncode != 0:
        pytest.skip("cannot make namespaces here")
    write(folder / "hosts", {"login": LOGIN})
    (folder / "hosts" / "login").chmod(0o755)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{content}\n")


def add_port(folder, host, device, state="4: ACTIVE", link="InfiniBand", rate=200):
    """Gives a host's /sys/class an adapter with one port, and returns the adapter's folder."""
    adapter = folder / "hosts" / host / "infiniband" / device
    port = {
        "state": state,
        "link_layer": link,
        "rate": f"{rate} Gb/sec (4X HDR)",
        "counters/port_rcv_data": 10**12,
    }
    write(adapter, {"node_type": "1: CA"} | {f"ports/1/{name}": port[name] for name in port})
    (adapter.parents[1] / "net").mkdir(exist_ok=True)
    return adapter


def add_slingshot(folder, host):
    """Returns the file that counts its bytes."""
    classes, counter = folder / "hosts" / host, "cxi/cxi0/device/telemetry/hni_sts_rx_ok_octets"
    write(
        classes, {counter: "7@1.5", "cxi/cxi0/device/net/hsn0/mtu": 9000, "net/hsn0/speed": 200_000}
    )
    return classes / counter


def add_efa(folder, host):
    """The same."""
    adapter = add_port(folder, host, "rdmap0s6", link="Unknown", rate=100)
    write(
        adapter,
        {
            "node_type": "7: unspecified",
            "ports/1/hw_counters/rx_bytes": 7,
            "device/vendor": "0x1d0f",
        },
    )
    (adapter / "device/driver").symlink_to("../../../bus/pci/drivers/efa")
    return adapter / "ports/1/hw_counters/rx_bytes"
