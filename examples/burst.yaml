# A hyperparameter search sends 400 jobs at once to a small GPU cluster.
#
# Copy this file and edit it:    headroom scenarios burst > mine.yaml
# Or change one key at a time:   headroom run burst --set cluster.a100.nodes=8

cluster:                  # pools of like nodes, by name
  a100:                   # its nodes are a100-0 to a100-3
    nodes: 4
    cpus: 64              # this and the rest are for each node
    memory: 512GiB
    gpus: 8
    gpu_model: a100
    price_per_hour: 32

# Jobs start in order of arrival, but one may go ahead if it cannot delay the first in line.
# Try fcfs, greedy, or {order: sjf}.
policy: easy

workload:                 # streams of jobs, by name
  search:
    count: 400
    arrivals: {burst: {size: 400}}    # add `over: 30s` to spread it, `every: 6h` to repeat it

    # A distribution may stand wherever a number does. Half of these end within 10 minutes.
    runtime: {lognormal: {median: 10m, sigma: 0.8}}

    # The scheduler never sees the run time. It plans with the limit, and people ask for too much.
    limit: {factor: {uniform: {min: 1.2, max: 3}}}

    gpus: {choice: {0.5: 20, 1: 55, 2: 15, 4: 7, 8: 3}}    # value: weight
    cpus: 4
    memory: 24GiB
