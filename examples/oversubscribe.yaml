# Developers share two cards. What does booking each several times save in waiting, and cost in run time?
#
#   headroom sweep oversubscribe --vary cluster.dev.sharing.oversubscribe=1..8 --out sharing
#
# It turns on how busy the jobs keep a card, so measure that (nvidia-smi dmon) before you decide.
# Try --set workload.experiments.gpu_busy=1, or --set cluster.dev.sharing.mode=mps.

cluster:
  dev:
    cpus: 64
    memory: 512GiB
    gpus: 2
    gpu_memory: 48GiB
    sharing: {mode: time-slice, oversubscribe: 4}    # as 8 shards in Slurm, or 4 replicas in Kubernetes

replications: 20
warmup: 1d

workload:
  experiments:
    for: 30d
    arrivals: {poisson: 60/d, daily: {peak: 14h, ratio: 6}}
    runtime: {uniform: {min: 20m, max: 1h}}
    limit: 24h
    gpus: 1
    gpu_busy: {choice: {0.3: 25, 0.6: 35, 0.95: 40}}    # the part of a card's time that a job uses
    gpu_memory: 6GiB      # nine of these would overflow a card, and the last would fail
    cpus: 4
    memory: 16GiB
