# Draws the folder of a full Slurm site with a long queue: three partitions of GPU nodes, 200 users of
# whom a few submit most, and limits of whole hours.
# Usage: mawk -v folder=DIR -v nodes=1000 -v waiting=10000 [-v fair_share=1] [-v days=7] -f bench-when.awk
# With `days`, the folder also has a history of that length.

function choice(list,    items) {
    return items[1 + int(rand() * split(list, items, " "))]
}

# The snapshot is taken at the start of 29 June.
function date(before,    time) {
    time = 28 * 86400 - before
    return sprintf("2026-06-%02dT%s", 1 + int(time / 86400), clock(time % 86400))
}

function clock(seconds) {
    return sprintf("%02d:%02d:%02d", seconds / 3600, seconds % 3600 / 60, seconds % 60)
}

function span(seconds) {
    return (seconds >= 86400 ? int(seconds / 86400) "-" : "") clock(seconds % 86400)
}

function add_partition(name, share, gpus) {
    size[name] = int(nodes * share)
    node_gpus[name] = gpus
    printf "NodeName=%s-[1-%d] CPUs=%d RealMemory=%d Gres=gpu:%s:%d\n", name, size[name], 8 * gpus,
           64000 * gpus, name, gpus >conf
    printf "PartitionName=%s Nodes=%s-[1-%d] MaxTime=2-0 DefMemPerCPU=4000 Default=%s\n", name, name,
           size[name], name == "a100" ? "YES" : "NO" >conf
}

function write_conf() {
    conf = folder "/slurm.conf"
    print "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core_Memory\nGresTypes=gpu" >conf
    print "AccountingStorageType=accounting_storage/slurmdbd\nAccountingStorageTRES=gres/gpu" >conf
    if (fair_share)
        print "PriorityType=priority/multifactor\nPriorityWeightAge=1000\nPriorityWeightFairshare=10000" >conf
    else
        print "PriorityType=priority/basic" >conf
    add_partition("a100", 0.6, 8)
    add_partition("h100", 0.2, 8)
    add_partition("v100", 0.2, 4)
}

# Sets the variables that describe the next job.
function draw_job(in_partition,    total) {
    id++
    partition = in_partition ? in_partition : choice("a100 a100 a100 a100 a100 a100 h100 h100 h100 v100")
    user = int(rand() ^ 2 * 200)
    total = choice("1 1 1 1 1 1 1 1 1 2 2 2 4 4 4 8 8 8 16 32")
    gpus = total < node_gpus[partition] ? total : node_gpus[partition]
    job_nodes = total / gpus
    cpus = gpus * choice("2 4 8")
    limit = 3600 * choice("1 2 4 8 12 24 48")
}

function tres() {
    return sprintf("cpu=%d,mem=%dM,node=%d,gres/gpu=%d", cpus * job_nodes, 4000 * cpus * job_nodes,
                   job_nodes, gpus * job_nodes)
}

function write_job(state, age, elapsed, node) {
    printf "JobId=%d JobName=train UserId=u%d(%d) Priority=1 Nice=0 Account=(null) QOS=normal", id,
           user, 2000 + user >jobs
    printf " JobState=%s Reason=%s Dependency=(null) Requeue=1 RunTime=%s TimeLimit=%s", state,
           node ? "None" : "Priority", span(elapsed), span(limit) >jobs
    printf " SubmitTime=%s EligibleTime=%s AccrueTime=%s StartTime=%s Partition=%s NodeList=%s",
           date(age), date(age), date(age), node ? date(elapsed) : "Unknown", partition, node >jobs
    printf " NumNodes=%d NumCPUs=%d NumTasks=%d CPUs/Task=%d TRES=%s", job_nodes, cpus * job_nodes,
           job_nodes, cpus, tres() >jobs
    printf " MinCPUsNode=%d MinMemoryCPU=4000M OverSubscribe=OK TresPerNode=gres:gpu:%d\n", cpus,
           gpus >jobs
}

function fill_partition(name,    node, free, elapsed) {
    for (node = 1; node <= size[name]; node++) {
        for (free = node_gpus[name]; free > 0; free -= gpus) {
            do
                draw_job(name)
            while (job_nodes > 1 || gpus > free)
            elapsed = int(rand() * limit)
            write_job("RUNNING", elapsed, elapsed, name "-" node)
        }
    }
}

# The jobs ran for a part of their limits, at a load of about 80%.
function write_history(    file, age, wait, runtime) {
    file = folder "/sacct.txt"
    print "JobID|User|Partition|State|Submit|Start|End|TimelimitRaw|NNodes|AllocTRES" >file
    for (age = days * 86400; age > 0; age -= int(rand() * 36000 / nodes)) {
        draw_job()
        wait = int(rand() ^ 4 * 7200)
        runtime = 1 + int(rand() ^ 2 * limit)
        if (wait + runtime < age)
            printf "%d|u%d|%s|COMPLETED|%s|%s|%s|%d|%d|%s\n", id, user, partition, date(age),
                   date(age - wait), date(age - wait - runtime), limit / 60, job_nodes, tres() >file
    }
}

BEGIN {
    srand(1)
    print date(0) >(folder "/date.txt")
    write_conf()
    if (days)
        write_history()

    jobs = folder "/jobs.txt"
    fill_partition("a100")
    fill_partition("h100")
    fill_partition("v100")
    for (place = waiting; place > 0; place--) {
        draw_job()
        write_job("PENDING", int(place * 86400 / waiting), 0, "")
    }
}
