# Short jobs shaped like Alibaba's PAI trace: most ask for part of a GPU, and use far less of it.
#
# The trace has a median run of 8m and a mean of 80m, and 0.68 GPUs a job. The median job asks for
# half a GPU and keeps 0.04 of one busy, so sharing pays:
#   headroom run pai --set 'cluster.gpu.sharing={oversubscribe: 2}'
#
# The trace's totals are from the summary in InternLM's AcmeTrace; how they are split over the sizes
# is our assumption. Each size has its own stream, for large jobs run longer: drawing size and run
# time apart would understate the demand for GPUs.

cluster:
  gpu: {nodes: 24, cpus: 96, memory: 512GiB, gpus: 8}

warmup: 7d
until: 30d                # the longest jobs would otherwise run on in an empty cluster

workload:
  fractions:
    for: 30d
    arrivals: {poisson: 1900/d, daily: {peak: 15h, ratio: 2}}
    runtime: {lognormal: {median: 6m, sigma: 2.05}}
    limit: 7d
    gpus: {choice: {0.1: 15, 0.25: 40, 0.5: 45}}
    gpu_busy: 0.04
    cpus: 2

  one-gpu:
    for: 30d
    arrivals: {poisson: 850/d, daily: {peak: 15h, ratio: 2}}
    runtime: {lognormal: {median: 14m, sigma: 2.05}}
    limit: 7d
    gpus: 1
    gpu_busy: 0.3
    cpus: 6

  several:
    for: 30d
    arrivals: {poisson: 110/d, daily: {peak: 15h, ratio: 2}}
    runtime: {lognormal: {median: 40m, sigma: 2.05}}
    limit: 7d
    gpus: {choice: {2: 50, 4: 30, 8: 20}}
    gpu_busy: 0.6
    cpus: 12
