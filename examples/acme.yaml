# Language-model work shaped like Acme's Seren trace: many brief tests, and a few vast training runs.
#
# The trace has a median run of 2m and a mean of 24m, and 5.7 GPUs a job, nearly always busy.
#
# The trace's totals are from the summary in InternLM's AcmeTrace; how they are split over the sizes
# is our assumption. Each size has its own stream, for large jobs run longer: drawing size and run
# time apart would understate the demand for GPUs.

cluster:
  a100: {nodes: 286, cpus: 128, memory: 1TiB, gpus: 8}

warmup: 7d
until: 30d                # the longest jobs would otherwise run on in an empty cluster

workload:
  evaluation:
    for: 30d
    arrivals: {poisson: 1950/d, daily: {peak: 15h, ratio: 2}}
    runtime: {lognormal: {median: 100s, sigma: 2.05}}
    limit: 2d
    gpus: 1
    gpu_busy: 0.98
    cpus: 8

  one-node:
    for: 30d
    arrivals: {poisson: 440/d, daily: {peak: 15h, ratio: 2}}
    runtime: {lognormal: {median: 3m, sigma: 2.1}}
    limit: 2d
    gpus: {choice: {2: 25, 4: 25, 8: 50}}
    gpu_busy: 0.98
    cpus: 32

  tuning:
    for: 30d
    arrivals: {poisson: 90/d, daily: {peak: 15h, ratio: 2}}
    runtime: {lognormal: {median: 12m, sigma: 2.1}}
    limit: 7d
    tasks: {choice: {2: 40, 4: 40, 8: 20}}
    gpus: 8
    gpu_busy: 0.98
    cpus: 96

  pretraining:
    for: 30d
    arrivals: {poisson: 22/d, daily: {peak: 15h, ratio: 2}}
    runtime: {lognormal: {median: 35m, sigma: 2}}
    limit: 7d
    tasks: {choice: {16: 45, 32: 30, 64: 15, 128: 10}}
    gpus: 8
    gpu_busy: 0.98
    cpus: 96
