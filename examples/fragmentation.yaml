# Small jobs scattered over the nodes keep whole-node jobs waiting while GPUs are idle.
#
# Compare the waits of `training` when small jobs are packed together instead:
#   headroom run fragmentation
#   headroom run fragmentation --set policy.placement=best-fit

cluster:
  h100: {nodes: 16, cpus: 96, memory: 1TiB, gpus: 8, gpu_model: h100, price_per_hour: 60}

policy:
  backfill: greedy        # any job that fits starts; nothing is kept free for a large one
  placement: spread       # each job goes to the node with the most free GPUs

workload:
  notebooks:
    for: 14d              # in place of a count
    # Jobs come at random, four times as often at 14:00 as at 02:00.
    arrivals: {poisson: 12/h, daily: {peak: 14h, ratio: 4}}
    runtime: {lognormal: {median: 2h, sigma: 0.8}}
    limit: 24h            # a job that would run longer is killed
    gpus: {choice: {0.25: 20, 0.5: 20, 1: 45, 2: 15}}    # a fraction shares one device
    cpus: 4
    memory: 32GiB

  training:
    for: 14d
    arrivals: {poisson: 12/d}
    runtime: {uniform: {min: 2h, max: 8h}}
    limit: 12h
    tasks: {choice: {1: 75, 2: 25}}    # a job's tasks start together, each on one node
    gpus: 8               # for each task, like cpus and memory
    cpus: 64
    memory: 512GiB
