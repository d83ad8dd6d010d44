# Groups own the GPUs, and leave many idle. Can others use those without making the owners wait?
#
#   headroom sweep preemptible --vary 'policy.preempt=none,{by: qos}' --goal 'users.owners.wait.p95<10m'
#   headroom run preemptible --out tiers
#
# Without preemption, the owners wait for hours behind jobs that only came to use idle GPUs. With it
# they wait for the grace time, and the scavengers pay: each eviction undoes their work since the last
# checkpoint. See what sparing young jobs costs the owners, and how much rare checkpoints waste:
#   headroom sweep preemptible --vary policy.qos.scavenger.min_runtime=0,30m,2h --goal 'users.owners.wait.p95<10m'
#   headroom sweep preemptible --vary workload.scavengers.checkpoint.every=15m,1h,8h

cluster:
  a100: {nodes: 16, cpus: 64, memory: 512GiB, gpus: 8}

policy:
  order: priority
  preempt: {by: qos}
  qos:
    normal: {priority: 10, preempts: [scavenger]}
    scavenger: {preempt_mode: requeue, grace: 2m}

replications: 10

workload:                 # a stream's name is its jobs' user, unless they say otherwise
  owners:
    for: 28d
    arrivals: {poisson: 3/h, daily: {peak: 14h, ratio: 4}}
    runtime: {lognormal: {median: 3h, sigma: 0.7}}
    limit: 24h
    gpus: {choice: {1: 30, 4: 30, 8: 40}}
    cpus: 8
    qos: normal

  scavengers:
    for: 28d
    arrivals: {burst: {size: 160, every: 1d, over: 10m}}
    runtime: {lognormal: {median: 6h, sigma: 0.4}}
    limit: 24h
    checkpoint: {every: 1h, cost: 20s}
    gpus: 1
    cpus: 4
    qos: scavenger
