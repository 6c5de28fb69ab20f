#!/usr/bin/env bash
# Runs a command beside a real two-node Slurm cluster, which lives in namespaces of its own and
# vanishes with the command. Needs root, and Debian's slurmctld, slurmd, slurm-client, munge,
# libpmix-dev and iproute2.
#
#   ./run exec slurm/test_cluster.sh FOLDER COMMAND...       FOLDER takes the daemons' files
#
# The nodes n1 and n2 have two networks: Slurm talks over `control`, and MPI over `fabric`, so that
# a test can cut or slow the second (links fabric-n1 and fabric-n2) and keep the first.
set -euo pipefail
export PATH=$PATH:/usr/sbin:/sbin

if [[ ${1:-} != --inside ]]; then
  (($# >= 2)) || {
    echo "usage: slurm/test_cluster.sh FOLDER COMMAND..." >&2
    exit 2
  }
  for tool in slurmctld slurmd sbatch munged mungekey ip nsenter unshare; do
    type -P "$tool" >/dev/null || {
      echo "no test cluster: $tool is not installed" >&2
      exit 69
    }
  done
  unshare --net --mount true || {
    echo "no test cluster: making namespaces needs root" >&2
    exit 69
  }
  exec unshare --net --mount --uts --pid --fork --mount-proc --kill-child "$0" --inside "$@"
fi

mkdir -p "$2"
folder=$(realpath "$2")
shift 2

make_network() {
  mount -t tmpfs tmpfs /run
  hostname head
  printf '%s\n' "127.0.0.1 localhost" "10.77.0.254 head" "10.77.0.1 n1" "10.77.0.2 n2" >/run/hosts
  mount --bind /run/hosts /etc/hosts
  ip link set lo up
  for bridge in control fabric; do
    ip link add "$bridge" type bridge
    ip link set "$bridge" up
  done
  ip address add 10.77.0.254/24 dev control
  for number in 1 2; do
    local node=n$number subnet=0
    ip netns add "$node"
    ip -n "$node" link set lo up
    for bridge in control fabric; do
      ip link add "$bridge-$node" type veth peer name "$bridge" netns "$node"
      ip link set "$bridge-$node" master "$bridge" up
      ip -n "$node" address add "10.77.$subnet.$number/24" dev "$bridge"
      ip -n "$node" link set "$bridge" up
      subnet=1
    done
  done
}

configure_slurm() {
  mkdir -p /run/munge /run/slurm/{state,n1,n2,tmp-n1,tmp-n2}
  export SLURM_CONF=/run/slurm/slurm.conf
  echo "CgroupPlugin=cgroup/v1" >/run/slurm/cgroup.conf
  cat >"$SLURM_CONF" <<EOF
ClusterName=test
SlurmctldHost=head
SlurmUser=root
AuthInfo=cred_expire=5
StateSaveLocation=/run/slurm/state
SlurmdSpoolDir=/run/slurm/%n
TmpFS=/run/slurm/tmp-%n
SlurmctldPidFile=/run/slurm/slurmctld.pid
SlurmdPidFile=/run/slurm/slurmd-%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SchedulerParameters=sched_interval=1,batch_sched_delay=0
MpiDefault=none
MailProg=/bin/true
ReturnToService=2
KillWait=10
NodeName=n[1-2] CPUs=4
PartitionName=all Nodes=ALL Default=YES
EOF
}

start_daemons() {
  mungekey --create --keyfile=/run/munge/key
  munged --force --key-file=/run/munge/key --log-file=/run/munge/log --seed-file=/run/munge/seed
  slurmctld -D &>"$folder/slurmctld.log" &
  for node in n1 n2; do
    # Not `ip netns exec`, which hides /sys/fs/cgroup. Each node has its own shared memory.
    # shellcheck disable=SC2016
    nsenter --net="/run/netns/$node" unshare --uts --mount sh -c \
      'hostname "$1" && mount -t tmpfs tmpfs /dev/shm && exec slurmd -D -N "$1"' - "$node" &>"$folder/$node.log" &
  done
  for _ in {1..120}; do
    [[ $(sinfo --noheader --format '%D %T' 2>/dev/null) != "2 idle" ]] || return 0
    sleep 0.5
  done
  echo "the nodes did not come up: see the logs in $folder" >&2
  exit 1
}

make_network
configure_slurm
start_daemons
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,sm,tcp OMPI_MCA_btl_tcp_if_include=fabric PMIX_MCA_psec=native
"$@"
