# How many GPU nodes should we own, if we rent the rest when they are needed?
#
#   headroom plan own-or-rent --vary cluster.owned.nodes=0..32 --out decision
#
# To see what keeping rented nodes for longer costs, and what it saves in waiting:
#   headroom sweep own-or-rent --vary cluster.rented.autoscale.idle=0,5m,15m,1h,4h --out idle
#
# Every price here is made up for the example. Put in your own quotes, and your own jobs.

title: Own or rent?
currency: EUR

cluster:
  owned:
    nodes: 8
    cpus: 96
    memory: 1TiB
    gpus: 8
    purchase_price: 280000           # made up
    lifetime: 4y
    price_per_hour: 2                # made up: power, space and staff
  rented:
    autoscale: {min: 0, max: 32, boot: 4m, idle: 10m}
    cpus: 96
    memory: 1TiB
    gpus: 8
    price_per_hour: 24               # made up

replications: 10

workload:
  experiments:                       # mostly by day
    for: 28d
    arrivals: {poisson: 3/h, daily: {peak: 15h, ratio: 8}}
    runtime: {lognormal: {median: 2h, sigma: 0.7}}
    limit: {factor: 2}
    gpus: {choice: {2: 30, 4: 40, 8: 30}}
    cpus: 16
    memory: 128GiB

  training:                          # on several nodes, at any time
    for: 28d
    arrivals: {poisson: 3/d}
    runtime: {uniform: {min: 6h, max: 24h}}
    limit: {factor: 2}
    tasks: {choice: {1: 40, 2: 35, 4: 25}}
    gpus: 8
    cpus: 96
    memory: 1TiB
