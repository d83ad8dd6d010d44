# A script sends 150 jobs at once to a Ray head. The cluster has room; does the head?
#
# Simulate it:          headroom run head-burst
# Find what it takes:   headroom sweep head-burst --vary head.memory=4GiB..12GiB:2 --goal 'jobs.failed<1'
# Try it on a head:     headroom stress head-burst --target http://127.0.0.1:8265 --speed 10
#
# A real Ray head with little memory may not survive that. Begin with --set workload.script.count=30.

cluster:
  workers:
    nodes: 5
    cpus: 32

# As measured on Ray 2.54, on two shared cores; `headroom stress` prints the like for your head.
head:
  submit_time: 22ms       # it serves submits one at a time, and took 45 a second under load
  starts: 1/s             # a quick answer to a submit says nothing of when the job will run
  memory: 8GiB
  idle_memory: 974MiB
  memory_per_job: 58MiB   # each running job has a supervisor process; one that finds no room fails
  timeout: 30s            # after which the script gives up on a submit

policy: greedy

workload:
  script:
    count: 150
    arrivals: {burst: {size: 150}}
    runtime: 10m
    cpus: 1
