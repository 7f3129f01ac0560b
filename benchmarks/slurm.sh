#!/usr/bin/env bash
# Runs a sharded study on a throwaway single-node Slurm, then locally, and compares the scores.
#
# Needs Debian's slurm-wlm and munge, and judgetrial[slurm,test]. It reads and changes no system configuration:
# everything lies in a temporary folder, listens on localhost (ports SLURM_PORT and the next), and is stopped at the end.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
port=${SLURM_PORT:-26817}
daemons=()
export PATH=$PATH:/usr/sbin SLURM_CONF=$work/slurm.conf

finish() {
    local status=$?
    if ((${#daemons[@]} == 3)); then timeout 10 scancel --user "$(id -un)" || true; fi
    for ((i = ${#daemons[@]} - 1; i >= 0; i--)); do
        kill "${daemons[i]}" 2>/dev/null && wait "${daemons[i]}" || true
    done
    if ((status)); then echo "Failed. The logs are in $work" >&2; else rm -rf "$work"; fi
}
trap finish EXIT

wait_for() {
    for _ in {1..150}; do
        "$@" && return
        sleep 0.2
    done
    return 1
}
node_is_idle() { [[ $(sinfo --noheader --format=%T 2>/dev/null) == idle ]]; }

chmod 755 "$work"
mkdir -m 700 "$work/state" "$work/spool"
# The node claims more cores than it may have, so that all shards run at once.
cat >"$SLURM_CONF" <<CONF
ClusterName=judgetrial
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthType=auth/munge
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MinJobAge=600
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 RealMemory=32000
PartitionName=main Nodes=localhost Default=YES MaxTime=INFINITE State=UP
CONF

# Snakemake drops SLURM_CONF from a job's environment. Without it a client would look for some other cluster.
mkdir "$work/bin"
for client in sacct sacctmgr sbatch scancel scontrol sinfo squeue srun sshare; do
    printf '#!/usr/bin/env bash\nSLURM_CONF=%q exec %q "$@"\n' "$SLURM_CONF" "$(command -v $client)" >"$work/bin/$client"
    chmod +x "$work/bin/$client"
done
PATH=$work/bin:$PATH

mungekey --create --keyfile "$work/munge.key"
munged --foreground --key-file "$work/munge.key" --socket "$work/munge.socket" --pid-file "$work/munge.pid" \
    --seed-file "$work/munge.seed" >"$work/munged.log" 2>&1 &
daemons+=($!)
wait_for test -S "$work/munge.socket"
slurmctld -D >"$work/slurmctld.log" 2>&1 &
daemons+=($!)
slurmd -D -N localhost >"$work/slurmd.log" 2>&1 &
daemons+=($!)
wait_for node_is_idle

python "$here/live_runs.py" slurm
sinfo --version
