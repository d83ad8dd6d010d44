# 64 one-core Ray nodes, or one of 64 cores? Either way they have 64 cores and 128 GiB.
#
#   headroom run node-size
#   headroom run node-size --set cluster.small.nodes=0 --set cluster.big.nodes=1
#   headroom explain node-size --request '{cpus: 1, memory: 512MiB}'
#
# Small tasks fit 64 at once on both. One of 2 CPUs or 3 GiB never fits a small node, and is rejected.
# Ray does not deduct what its own processes need on each node. Set that aside, and the small nodes
# have no whole core left:
#   headroom explain node-size --request '{cpus: 1}' --set 'cluster.small.reserved={cpus: 0.5, memory: 512MiB}'

cluster:
  small: {nodes: 64, cpus: 1, memory: 2GiB}
  big: {nodes: 0, cpus: 64, memory: 128GiB}

policy: ray

workload:
  small-tasks: {count: 640, runtime: 1m, cpus: 1, memory: 512MiB}
  two-cpus: {count: 16, runtime: 1m, cpus: 2, memory: 512MiB}
  three-gib: {count: 16, runtime: 1m, cpus: 1, memory: 3GiB}
