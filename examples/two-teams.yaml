# One team floods the queue each week, and the other comes and goes. What keeps that fair?
#
#   headroom sweep two-teams --vary policy.order=fifo,fair-share --goal 'users.speech.wait.p95<2h'
#   headroom run two-teams --out teams
#
# Try a quota instead, or let the small jobs evict the flood:
#   headroom run two-teams --policy '{quotas: {vision: {gpus: 40}}}'
#   headroom run two-teams --policy '{order: priority, preempt: {min_runtime: 10m}}' --set workload.speech.priority=1

cluster:
  a100: {nodes: 8, cpus: 64, memory: 512GiB, gpus: 8}

policy:
  order: fair-share       # add `shares: {vision: 2}` to weigh the teams

replications: 10

workload:                 # a stream's name is its jobs' user, unless they say otherwise
  vision:
    for: 28d
    arrivals: {burst: {size: 900, every: 7d, over: 10m}}
    runtime: {lognormal: {median: 3h, sigma: 0.5}}
    limit: 24h
    checkpoint: {every: 1h, cost: 20s}
    gpus: {choice: {1: 60, 2: 40}}
    cpus: 4

  speech:
    for: 28d
    arrivals: {poisson: 3/h, daily: {peak: 14h, ratio: 4}}
    runtime: {lognormal: {median: 2h, sigma: 0.7}}
    limit: 24h
    gpus: {choice: {1: 50, 2: 30, 4: 20}}
    cpus: 4
