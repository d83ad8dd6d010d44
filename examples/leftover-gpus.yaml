# 32 GPUs are free, scattered over six Slurm nodes. Which way of asking for 32 gets them?
#
#   headroom explain leftover-gpus --job whole-nodes
#   headroom explain leftover-gpus --until 1m --request '--ntasks=32 --gpus-per-task=1'
#   headroom explain leftover-gpus --until 1m --request '--ntasks=32 --gpus-per-task=1 --ntasks-per-node=8'
#
# Four whole nodes must wait, and 32 tasks that may go anywhere fit at once. With --ntasks-per-node=8
# they wait again: though Slurm's manual calls that a maximum, every node must have room for 8.

cluster:
  gpu: {nodes: 6, cpus: 32, memory: 256GiB, gpus: 8}

policy: slurm

workload:
  others:                 # these leave 2, 5, 1, 8, 8 and 8 GPUs free
    runtime: 4h
    jobs:
      - {sbatch: "--nodelist=gpu-0 --gres=gpu:6 --time=5:00:00"}
      - {sbatch: "--nodelist=gpu-1 --gres=gpu:3 --time=5:00:00"}
      - {sbatch: "--nodelist=gpu-2 --gres=gpu:7 --time=5:00:00"}
  mine:
    jobs:
      - id: whole-nodes
        submit: 10m
        runtime: 1h
        sbatch: --nodes=4 --ntasks-per-node=8 --gpus-per-task=1 --time=2:00:00
