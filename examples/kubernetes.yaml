# Kubernetes' default scoring scatters small pods, so GPUs are stranded while large pods wait.
#
# It looks only at CPUs and memory. See how many GPUs are free but `fragmented`, and then compare it
# with MostAllocated, which packs pods together:
#   headroom explain kubernetes
#   headroom explain kubernetes --set policy.scoring.strategy=MostAllocated --set policy.scoring.resources.gpus=5
#   headroom compare kubernetes --goal 'streams.training.wait.p95<3h'
#
# To switch a real cluster, start kube-scheduler with --config and a file that has this:
#   apiVersion: kubescheduler.config.k8s.io/v1
#   kind: KubeSchedulerConfiguration
#   profiles:
#     - schedulerName: default-scheduler
#       pluginConfig:
#         - name: NodeResourcesFit
#           args:
#             scoringStrategy:
#               type: MostAllocated
#               resources:
#                 - {name: cpu, weight: 1}
#                 - {name: memory, weight: 1}
#                 - {name: nvidia.com/gpu, weight: 5}

cluster:
  h100:
    nodes: 16
    cpus: 96
    memory: 1TiB
    gpus: 8
    gpu_model: h100
    price_per_hour: 60
    pods: 110
    taints: nvidia.com/gpu=present:NoSchedule    # only pods that tolerate this come here

policy: kubernetes
replications: 5

options:
  most-allocated:
    policy.scoring: {strategy: MostAllocated, resources: {cpus: 1, memory: 1, gpus: 5}}

workload:
  notebooks:
    for: 14d
    arrivals: {poisson: 12/h, daily: {peak: 14h, ratio: 4}}
    runtime: {lognormal: {median: 2h, sigma: 0.8}}
    gpus: {choice: {1: 80, 2: 20}}
    cpus: 4
    memory: 32GiB
    tolerations: nvidia.com/gpu

  training:
    for: 14d
    arrivals: {poisson: 20/d}
    runtime: {uniform: {min: 2h, max: 8h}}
    gpus: 8               # one pod that needs a whole node
    cpus: 64
    memory: 512GiB
    tolerations: nvidia.com/gpu
