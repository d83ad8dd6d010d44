# Large training runs on nodes that fail. How often should they save a checkpoint?
#
#   headroom sweep failures --vary workload.training.checkpoint.every=30m,1h,2h,3h,4h,6h,12h --out checkpoints
#
# Saving often costs time, and saving seldom loses work. Young's rule puts the best interval at
# sqrt(2 x cost x time between failures). A job on 64 nodes is hit every 58 hours, which gives 3.1h.

cluster:
  h100:
    nodes: 264            # four jobs, and eight spares
    cpus: 96
    gpus: 8
    # The rate is one that Meta reports for a research cluster. The repair time is an assumption.
    failures: {per_1000_node_days: 6.5, repair: 4h}

replications: 20

workload:
  training:
    count: 12
    runtime: 30d
    limit: 60d            # for each attempt
    checkpoint: {every: 2h, cost: 5m}
    tasks: 64             # if one of its nodes fails, the whole job goes back to its last checkpoint
    gpus: 8
    cpus: 96
