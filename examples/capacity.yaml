# Three kinds of work share a pool of H100s for two weeks. How many nodes does it need?
#
#   headroom plan capacity --vary cluster.h100.nodes=4..32 --goal 'wait.p95<30m' --out plan
#
# A goal may be for one stream: --goal 'streams.notebooks.wait.p95<5m'

title: How many H100 nodes do we need?
currency: USD

cluster:
  h100: {nodes: 16, cpus: 96, memory: 1TiB, gpus: 8, gpu_model: h100, price_per_hour: 60}

# One run is one draw of the workload. Twenty of them give each figure its error bar.
replications: 20

# A run starts with an empty cluster, which flatters the first days.
warmup: 2d

workload:
  notebooks:
    for: 16d
    arrivals: {poisson: 12/h, daily: {peak: 14h, ratio: 4}}
    runtime: {lognormal: {median: 1h, sigma: 0.8}}
    limit: 8h
    gpus: {choice: {0.5: 40, 1: 60}}
    cpus: 4
    memory: 32GiB

  experiments:
    for: 16d
    arrivals: {poisson: 12/h, daily: {peak: 15h, ratio: 4}}
    runtime: {lognormal: {median: 1h, sigma: 0.8}}
    limit: {factor: {uniform: {min: 1.2, max: 3}}}
    tasks: {choice: {1: 45, 2: 25, 4: 20, 8: 10}}
    nodes: 1
    gpus: 1
    cpus: 8
    memory: 64GiB

  training:
    for: 16d
    arrivals: {every: 6h}
    runtime: {uniform: {min: 4h, max: 8h}}
    limit: {factor: 1.5}
    tasks: {choice: {1: 40, 2: 60}}    # whole nodes
    gpus: 8
    cpus: 96
    memory: 768GiB
