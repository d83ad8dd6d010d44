# 24 tuning trials on one Ray machine. How many run at once, and which resource decides that?
#
#   headroom explain ray-trials --request '{bundles: [{CPU: 1}, {CPU: 1}]}'
#   headroom explain ray-trials --request '{bundles: [{CPU: 1, GPU: 0.25}, {CPU: 1}]}'
#   headroom explain ray-trials --request '{bundles: [{CPU: 1, GPU: 1}, {CPU: 1}]}'
#
# Nothing counts workers. A trial holds all its bundles, and trials start for as long as those fit:
# 8 by the CPUs, 4 with a quarter of the GPU each, and 1 with all of it.

cluster:
  machine: {cpus: 16, gpus: 1}

policy: ray

workload:
  trials:
    count: 24
    runtime: 10m
    bundles:
      - {CPU: 1}          # the trial's driver; a GPU would go here
      - {CPU: 1}          # one for each worker
