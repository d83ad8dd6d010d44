# Training jobs shaped like Microsoft's Philly trace: mostly one GPU, a few of which run for days.
#
# The trace has a median run of 15m and a mean of 5h, and 1.9 GPUs a job, about half busy.
#
# The trace's totals are from the summary in InternLM's AcmeTrace; how they are split over the sizes
# is our assumption. Each size has its own stream, for large jobs run longer: drawing size and run
# time apart would understate the demand for GPUs.

cluster:
  gpu: {nodes: 112, cpus: 48, memory: 512GiB, gpus: 8}

warmup: 7d
until: 30d                # the longest jobs would otherwise run on in an empty cluster

workload:
  one-gpu:
    for: 30d
    arrivals: {poisson: 1230/d, daily: {peak: 15h, ratio: 2}}
    runtime: {lognormal: {median: 12m, sigma: 2.4}}
    limit: 14d
    gpus: 1
    gpu_busy: 0.52
    cpus: 4

  few-gpus:
    for: 30d
    arrivals: {poisson: 165/d, daily: {peak: 15h, ratio: 2}}
    runtime: {lognormal: {median: 25m, sigma: 2.4}}
    limit: 14d
    tasks: {choice: {2: 55, 4: 45}}
    nodes: 1
    gpus: 1
    gpu_busy: 0.52
    cpus: 4

  one-node:
    for: 30d
    arrivals: {poisson: 87/d, daily: {peak: 15h, ratio: 2}}
    runtime: {lognormal: {median: 50m, sigma: 2.4}}
    limit: 14d
    gpus: 8
    gpu_busy: 0.52
    cpus: 32

  many-nodes:
    for: 30d
    arrivals: {poisson: 18/d, daily: {peak: 15h, ratio: 2}}
    runtime: {lognormal: {median: 80m, sigma: 2.4}}
    limit: 14d
    tasks: {choice: {2: 70, 4: 22, 8: 6, 16: 2}}
    gpus: 8
    gpu_busy: 0.52
    cpus: 32
