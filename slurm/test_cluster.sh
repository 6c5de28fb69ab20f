#!/usr/bin/env bash
# Runs a command beside a real two-node Slurm cluster, which lives in namespaces of its own and
# vanishes with the command. Needs root, and Debian's slurmctld, slurmd, slurm-client, munge,
# libpmix-dev and iproute2.
#
#   ./run exec slurm/test_cluster.sh [OPTION]... FOLDER COMMAND...    FOLDER takes the daemons' logs
#
#   --gpus A,B       n1 has A GPUs and n2 has B. Under ./run simulate, jobs get simulated ones
#   --no-pmix        Slurm has no PMIx plugin
#   --nfs SHARED     in this folder each node remembers "not found" for a minute. Needs bindfs
#
# The nodes n1 and n2 have 16 cores each, which jobs consume. A job in the partition `urgent`
# preempts those in `all`. The nodes reach the controller over the network `control` and each other
# over `fabric`, so that a test can cut or slow MPI's links (fabric-n1 and fabric-n2) alone.
# Inside, /run/slurm/boot NODE starts a node again whose processes were killed.
set -euo pipefail
export PATH=$PATH:/usr/sbin:/sbin

stop() {
  echo "$2" >&2
  exit "$1"
}

usage() {
  stop 2 "usage: slurm/test_cluster.sh [--gpus A,B] [--no-pmix] [--nfs SHARED] FOLDER COMMAND..."
}

arguments=("$@")
inside=false has_pmix=true gpus=(0 0) shared=
while [[ ${1:-} == --* ]]; do
  case $1 in
    --inside) inside=true ;;
    --no-pmix) has_pmix=false ;;
    --gpus)
      [[ ${2:-} =~ ^([0-9]),([0-9])$ ]] || usage
      gpus=("${BASH_REMATCH[@]:1}")
      shift
      ;;
    --nfs)
      [[ -d ${2:-} ]] || stop 2 "--nfs needs a folder that exists"
      shared=$(realpath -- "$2")
      shift
      ;;
    *) usage ;;
  esac
  shift
done
(($# >= 2)) || usage

if ! $inside; then
  for tool in slurmctld slurmd sbatch munged mungekey ip nsenter unshare ${shared:+bindfs}; do
    type -P "$tool" >/dev/null || stop 69 "no test cluster: $tool is not installed"
  done
  [[ -z $shared || -c /dev/fuse ]] || stop 69 "no test cluster: --nfs needs /dev/fuse"
  unshare --net --mount true || stop 69 "no test cluster: making namespaces needs root"
  exec unshare --net --mount --uts --pid --fork --mount-proc --kill-child \
    "$0" --inside "${arguments[@]}"
fi

mkdir -p -- "$1"
folder=$(realpath -- "$1")
shift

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
  ip link set fabric arp off # or the controller would answer there too
  for number in 1 2; do
    local node=n$number
    ip netns add "$node"
    for bridge in control fabric; do
      ip link add "$bridge-$node" type veth peer name "to-$bridge" netns "$node"
      ip link set "$bridge-$node" master "$bridge" up
    done
    # A node has one interface for both networks, so MPI need not be told which to take. Isolated
    # ports pass nothing to each other. docker0 has the same address on every node, as Docker's has.
    ip link set "control-$node" type bridge_slave isolated on
    ip -n "$node" -batch - <<EOF
link add fabric type bridge
link set to-control master fabric up
link set to-fabric master fabric up
link set to-control type bridge_slave isolated on
link set to-fabric type bridge_slave isolated on
link add docker0 type bridge
address add 172.17.0.1/16 dev docker0
address add 10.77.0.$number/24 dev fabric
link set lo up
link set docker0 up
link set fabric up
EOF
  done
}

# Slurm wants a device file for each GPU, and gives a job their numbers in CUDA_VISIBLE_DEVICES.
describe_node() {
  local node=$1 count=$2 gres="" card
  if ((count > 0)); then
    for ((card = 0; card < count; ++card)); do
      mknod "/run/slurm/dev-$node/nvidia$card" c 1 3
      echo "NodeName=$node Name=gpu Type=sim File=/run/slurm/dev-$node/nvidia$card"
    done >>/etc/slurm/gres.conf
    gres=" Gres=gpu:sim:$count"
  fi
  echo "NodeName=$node Sockets=1 CoresPerSocket=16 ThreadsPerCore=1 RealMemory=8000$gres"
}

configure_slurm() {
  mkdir -p /run/munge /run/slurm/{state,plugins} /run/slurm/{,tmp-,dev-}n{1,2}
  mount -t tmpfs tmpfs /etc/slurm
  ln -s /usr/lib/*/slurm-wlm/*.so /run/slurm/plugins
  $has_pmix || rm /run/slurm/plugins/mpi_pmix*
  echo "CgroupPlugin=cgroup/v1" >/etc/slurm/cgroup.conf
  cat >/etc/slurm/slurm.conf <<EOF
ClusterName=test
SlurmctldHost=head
SlurmUser=root
AuthInfo=cred_expire=5
PluginDir=/run/slurm/plugins
StateSaveLocation=/run/slurm/state
SlurmdSpoolDir=/run/slurm/%n
TmpFS=/run/slurm/tmp-%n
SlurmctldPidFile=/run/slurm/slurmctld.pid
SlurmdPidFile=/run/slurm/slurmd-%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=sched_interval=1,batch_sched_delay=0
GresTypes=gpu
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
MpiDefault=none
MailProg=/bin/true
ReturnToService=2
KillWait=10
$(describe_node n1 "${gpus[0]}")
$(describe_node n2 "${gpus[1]}")
PartitionName=all Nodes=ALL Default=YES PriorityTier=1 GraceTime=120
PartitionName=urgent Nodes=ALL PriorityTier=2
EOF
}

# Each node has its own shared memory, and its own cache of the shared folder's names.
run_node() {
  hostname "$1"
  mount -t tmpfs tmpfs /dev/shm
  if [[ -n $shared ]]; then
    bindfs -o negative_timeout=60,entry_timeout=0,attr_timeout=0,nonempty "$shared" "$shared"
  fi
  exec slurmd -D -b -N "$1"
}

# Not by `ip netns exec`, which hides /sys/fs/cgroup.
boot() {
  nsenter --net="/run/netns/$1" unshare --uts --mount \
    bash -ec "$(declare -p shared && declare -f run_node); run_node \"\$1\"" - "$1" \
    &>>"$folder/$1.log" </dev/null &
}

start_daemons() {
  mungekey --create --keyfile=/run/munge/key
  munged --force --key-file=/run/munge/key --log-file=/run/munge/log --seed-file=/run/munge/seed
  slurmctld -D &>"$folder/slurmctld.log" &
  printf '%s\n' "#!$BASH" "$(declare -p folder shared PATH && declare -f run_node boot)" \
    "boot \"\$1\"" >/run/slurm/boot
  chmod +x /run/slurm/boot
  for node in n1 n2; do boot "$node"; done
  for _ in {1..300}; do
    [[ $(sinfo --noheader --partition=all --format '%D %T' 2>/dev/null) != "2 idle" ]] || return 0
    sleep 0.2
  done
  stop 1 "the nodes did not come up: see the logs in $folder"
}

# As in a fresh login: the caller's would lead to another cluster, or keep MPI on one host.
unset SLURM_CONF SLURM_CONF_SERVER OMPI_MCA_pml OMPI_MCA_btl OMPI_MCA_btl_tcp_if_include
make_network
configure_slurm
start_daemons
"$@"
