#!/usr/bin/env bash
# local-slurm.sh FOLDER: a SLURM of two nodes, configured in FOLDER/slurm.conf. Prints "ready", and runs until its
# standard input closes. The daemons listen on every interface, so they get a network namespace with loopback alone;
# and a process namespace, so that nothing outlives this script.
set -euo pipefail
if [ $$ != 1 ]; then exec unshare --net --pid --mount-proc --kill-child "$0" "$@"; fi
folder=$1
export SLURM_CONF=$folder/slurm.conf PATH=$PATH:/usr/sbin

ip link set lo up
ip address add 127.0.0.2/8 dev lo # getaddrinfo wants an address besides 127.0.0.1
echo CgroupPlugin=cgroup/v1 >"$folder/cgroup.conf"
cat >"$SLURM_CONF" <<END
ClusterName=aitch-test
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket=$folder/munge.socket,cred_expire=5
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides

StateSaveLocation=$folder/state
SlurmctldPidFile=$folder/controller.pid
SlurmctldLogFile=$folder/controller.log
SlurmdPidFile=$folder/%n/pid
SlurmdLogFile=$folder/%n/log
SlurmdSpoolDir=$folder/%n/spool
TmpFS=$folder/%n/tmp

NodeName=node[1-2] NodeHostname=localhost NodeAddr=127.0.0.1 Port=[17001-17002] CPUs=2 RealMemory=4000
PartitionName=all Nodes=ALL Default=YES State=UP
END
mkdir -p "$folder"/state "$folder"/node{1,2}/{spool,tmp}

mungekey --create --keyfile="$folder/munge.key"
munged --key-file="$folder/munge.key" --socket="$folder/munge.socket" --pid-file="$folder/munge.pid" \
  --log-file="$folder/munge.log" --seed-file="$folder/munge.seed"
slurmctld -c
slurmd -N node1
slurmd -N node2
for _ in $(seq 150); do
  if [ "$(sinfo --noheader --states=idle --format=%D)" = 2 ]; then
    echo ready
    read -r || true
    exit 0
  fi
  sleep 0.2
done
tail "$folder"/controller.log "$folder"/node?/log >&2
exit 1
