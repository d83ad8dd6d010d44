# Draws a Slurm site with four partitions, each of which is offered 85% of what it can do. More than
# half of its jobs come in arrays. It writes a slurm.conf to the file `conf`, and prints rows of
# sacct that lack their JobID, in no order. The other variables are `nodes`, `count` and `days`.

# One of the words of `values`, by the percentages in `weights`.
function choose(values, weights,    value, weight, left, i) {
    split(values, value)
    split(weights, weight)
    left = 100 * rand()
    for (i = 1; left >= weight[i]; i++)
        left -= weight[i]
    return value[i]
}

function lognormal(sigma) {
    return exp(sigma * sqrt(-2 * log(1 - rand())) * cos(6.283185307 * rand()))
}

# The second must lie in January or February.
function date(second,    day) {
    day = int(second / 86400)
    return sprintf("2026-%02d-%02dT%02d:%02d:%02d", 1 + int(day / 31), 1 + day % 31,
                   second / 3600 % 24, second / 60 % 60, second % 60)
}

function add_partition(name, part, cpus, gpus,    hosts) {
    node_cpus[name] = cpus
    node_gpus[name] = gpus
    capacity[name] = part * nodes * (gpus ? gpus : cpus) * days * 86400
    hosts = sprintf("%s-[1-%d]", name, part * nodes + 0.5)
    printf "NodeName=%s CPUs=%d RealMemory=%d%s\n", hosts, cpus, cpus * 8000,
           gpus ? " Gres=gpu:" name ":" gpus : "" >conf
    printf "PartitionName=%s Nodes=%s MaxTime=3-00:00:00\n", name, hosts >conf
}

# A job, or an array of jobs. Their lengths are scaled later.
function draw_submission(    name, gpus, cpus, width, tres, user, time, usual, copies) {
    name = choose("cpu a100 h100 bigmem", "60 22 13 5")
    if (node_gpus[name]) {
        gpus = choose("1 2 4 8 16", "60 15 13 9 3")
        cpus = gpus * choose("4 8 12", "33 34 33")
        width = int(gpus / node_gpus[name])
    } else {
        cpus = choose("1 2 4 8 16 32 64 128 256", "30 10 15 15 10 8 7 3 2")
        width = int(cpus / node_cpus[name])
    }
    if (width < 1)
        width = 1
    tres = sprintf("%d|cpu=%d,%smem=%dG,node=%d", width, cpus, gpus ? "gres/gpu=" gpus "," : "",
                   cpus * choose("1 2 4", "33 34 33"), width)

    # A few users submit most of the jobs.
    user = int((nodes / 2 + 1) ^ rand())
    time = int(rand() * days * 86400)
    usual = lognormal(1.3)
    copies = width == 1 && rand() < 0.03 ? choose("10 20 50 100", "25 25 25 25") : 1
    for (; copies > 0; copies--) {
        jobs++
        partition[jobs] = name
        owner[jobs] = user
        submit[jobs] = time
        allocation[jobs] = tres
        duration[jobs] = usual * (0.7 + 0.6 * rand())
        work[name] += duration[jobs] * (gpus ? gpus : cpus)
    }
}

function print_job(job,    name, seconds, limit) {
    name = partition[job]
    seconds = int(duration[job] * 0.85 * capacity[name] / work[name]) + 1
    if (seconds > 259200)
        seconds = 259200
    limit = seconds <= 2400 ? 60 : seconds <= 9600 ? 240 : seconds <= 28800 ? 720 : 1440
    if (seconds > 57600)
        limit = 4320
    printf "u%d|%s|COMPLETED|%s|%s|%s|%d|%s\n", owner[job], name, date(submit[job]),
           date(submit[job]), date(submit[job] + seconds), limit, allocation[job]
}

BEGIN {
    srand(1)
    print "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core_Memory\nGresTypes=gpu" >conf
    print "AccountingStorageType=accounting_storage/slurmdbd\nAccountingStorageTRES=gres/gpu" >conf
    print "PriorityType=priority/multifactor\nPriorityWeightAge=1000" >conf
    print "PriorityWeightFairshare=10000\nPriorityWeightJobSize=500" >conf
    add_partition("cpu", 0.6, 64, 0)
    add_partition("a100", 0.2, 64, 4)
    add_partition("h100", 0.15, 96, 8)
    add_partition("bigmem", 0.05, 128, 0)

    while (jobs < count)
        draw_submission()
    for (job = 1; job <= jobs; job++)
        print_job(job)
}
