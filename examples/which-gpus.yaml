# An A100 cluster is full, and its work grows. Four H100 nodes, or ten L40S nodes?
#
#   headroom compare which-gpus --goal 'wait.p95<1h' --budget 1M --out decision
#
# To ask for one that is enough for longer, add --goal 'lasts>=2'.
#
# Every speed and price here is an assumption, made up for the example. Speeds depend on the work:
# time your own jobs on the hardware. `compare` says how far each could be off before it matters.

title: Four H100 nodes or ten L40S nodes?
currency: EUR
growth: 30%/y

cluster:
  a100: {nodes: 8, cpus: 64, memory: 512GiB, gpus: 8, gpu_model: a100}

# Each option is a set of changes to the scenario. All of them play the same jobs.
options:
  four h100:
    cluster.h100: {nodes: 4, cpus: 96, memory: 1TiB, gpus: 8, gpu_model: h100, accepts: a100,
                   speed: 2, purchase_price: 240000}    # assumed: twice as fast as an A100
  ten l40s:
    cluster.l40s: {nodes: 10, cpus: 64, memory: 512GiB, gpus: 4, gpu_model: l40s, accepts: a100,
                   speed: 0.8, purchase_price: 60000}   # assumed: a fifth slower

replications: 20
warmup: 2d

workload:
  experiments:
    for: 16d
    arrivals: {poisson: 9/h, daily: {peak: 15h, ratio: 3}}
    runtime: {lognormal: {median: 90m, sigma: 0.8}}
    limit: {factor: 3}
    gpus: {choice: {1: 55, 2: 30, 4: 15}}
    gpu_model: a100
    cpus: 8
    memory: 64GiB

  training:
    for: 16d
    arrivals: {poisson: 8/d}
    runtime: {uniform: {min: 4h, max: 12h}}
    limit: {factor: 3}
    gpus: 8                          # on one node, so an L40S node of 4 GPUs cannot take it
    gpu_model: a100
    cpus: 64
    memory: 512GiB
    speed: {h100: 2.5}               # assumed: training gains more than other work
