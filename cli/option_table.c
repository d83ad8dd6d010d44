// What each option is called, and what --help says about it.
#include "cli/options.h"

const struct option_type OPTIONS[OPTION_COUNT] = {
    // The scenario, and how to run it.
    [OPTION_VARY] = {"--vary", .value = "KEY=VALUES",
                     .help =
                         "a dotted key with values a,b,c or a range 4..64 or 4..64:4; repeatable"},
    [OPTION_SET] = {"--set", .value = "KEY=VALUE",
                    .help = "override a dotted scenario key; the value is YAML"},
    [OPTION_CLUSTER] = {"--cluster", .value = "VALUE",
                        .help = "a site's folder, a cluster's file, or pools as YAML",
                        .is_key = true},
    [OPTION_WORKLOAD] = {"--workload", .value = "VALUE", .help = "a trace, or streams as YAML",
                         .is_key = true},
    [OPTION_POLICY] = {"--policy", .value = "VALUE",
                       .help = "easy (the default), fcfs, greedy, slurm, ray, kubernetes, or a map",
                       .is_key = true},
    [OPTION_SEED] = {"--seed", .value = "N",
                     .help = "the same seed gives the same result (default 1)", .is_key = true},
    [OPTION_REPLICATIONS] = {"--replications", .value = "N",
                             .help =
                                 "repeat with fresh random draws, to get 95% confidence intervals",
                             .is_key = true},
    [OPTION_UNTIL] = {"--until", .value = "DURATION",
                      .help = "stop at this time from the start, as in --until 7d", .is_key = true},
    [OPTION_WARMUP] = {"--warmup", .value = "DURATION",
                       .help = "leave this much time at the start out of the figures",
                       .is_key = true},
    [OPTION_GOAL] = {"--goal", .value = "GOAL",
                     .help = "a bound on a figure, as in 'wait.p95<30m'; repeatable"},
    [OPTION_AUDIT] = {"--audit", .help = "check the finished schedule against the inputs"},

    // `compare`.
    [OPTION_BUDGET] = {"--budget", .value = "AMOUNT",
                       .help = "the most that an option's new nodes may cost to buy"},
    [OPTION_TOLERANCE] = {"--tolerance", .value = "PERCENT",
                          .help = "how much worse than the baseline a saved result may be"},
    [OPTION_LATEST] = {"--latest",
                       .help =
                           "judge only the last saved result; all earlier ones are its baselines"},

    // `backtest`.
    [OPTION_BACKTEST_SINCE] = {"--since", .value = "DURATION",
                               .help = "how much history each prediction has (default 30d)"},
    [OPTION_MOMENTS] = {"--moments", .value = "N",
                        .help = "at how many moments to predict (default 300)"},

    // `capture`.
    [OPTION_SINCE] =
        {"--since", .value = "DURATION",
         .help = "how much history to save: a duration or a date (default 30d); 0 for none"},
    [OPTION_ANONYMIZE] = {"--anonymize", .help = "replace the names that identify people and work"},
    [OPTION_COMMAND_TIMEOUT] = {"--timeout", .value = "DURATION",
                                .help = "give up on a command after this long (default 1m)"},

    // `explain` and `pack`.
    [OPTION_JOB] =
        {"--job", .value = "ID",
         .help = "the job, by its id; for `explain`, `longest` is the one that waited longest"},
    [OPTION_REQUEST] =
        {"--request", .value = "REQUEST",
         .help = "a job to try: fields like '{gpus: 2}'; for `when`, also sbatch options"},
    [OPTION_PACK_TO] = {"--to", .value = "SHARE",
                        .help =
                            "offer jobs until they ask for this share of the GPUs (default 130%)"},

    // `stress`.
    [OPTION_TARGET] = {"--target", .value = "URL",
                       .help = "the head's address; there is no default"},
    [OPTION_API] = {"--api", .value = "ray|slurm|kubernetes",
                    .help = "the head's API (default ray, as for `headroom serve`)"},
    [OPTION_API_VERSION] =
        {"--api-version", .value = "V",
         .help = "slurmrestd's API version, as in v0.0.40 (default: one that it offers)"},
    [OPTION_KUBECONFIG] = {"--kubeconfig", .value = "FILE",
                           .help = "the file that says how to reach the Kubernetes cluster"},
    [OPTION_CONTEXT] = {"--context", .value = "NAME",
                        .help = "the kubeconfig's context, if it has several"},
    [OPTION_NAMESPACE] = {"--namespace", .value = "NAME", .help = "the Kubernetes namespace"},
    [OPTION_IMAGE] = {"--image", .value = "IMAGE",
                      .help = "the pods' image, which must have `sleep` (default busybox:1.37)"},
    [OPTION_USER] = {"--user", .value = "NAME",
                     .help =
                         "whose job the request is; for `stress`, the name to send to slurmrestd"},
    [OPTION_TOKEN_FILE] = {"--token-file", .value = "FILE",
                           .help = "read the token from this file"},
    [OPTION_HEADER] = {"--header", .value = "'NAME: V'",
                       .help =
                           "a header for every request, or @FILE to read from a file; repeatable"},
    [OPTION_CA_FILE] = {"--ca-file", .value = "FILE",
                        .help = "trust only this certificate authority"},
    [OPTION_CERT] = {"--cert", .value = "FILE",
                     .help = "a client certificate with its key, as PEM"},
    [OPTION_FIELD] = {"--field", .value = "KEY=VALUE",
                      .help = "add a field to every submit, as in partition=debug; repeatable"},
    [OPTION_TIMEOUT] = {"--timeout", .value = "DURATION",
                        .help = "how long to wait for each reply (default 30s)"},
    [OPTION_POLL] = {"--poll", .value = "DURATION",
                     .help = "the time between polls of the jobs' states (default 1s)"},
    [OPTION_FOLLOW] = {"--follow", .value = "WAY",
                       .help = "list (the default), status, or watch (the default on Kubernetes)"},
    [OPTION_POLL_RATE] = {"--poll-rate", .value = "RATE",
                          .help = "the highest rate of polls of single jobs (default 20/s)"},
    [OPTION_PATIENCE] = {"--patience", .value = "DURATION",
                         .help = "how long to wait for jobs that make no progress (default 5m)"},
    [OPTION_MIX] = {"--mix", .value = "CALL=RATE,...",
                    .help = "also send status, list, logs or stop requests, as in list=2/s"},
    [OPTION_RAMP] = {"--ramp", .value = "rate|live|stored",
                     .help = "find the head's limit of submits a second, live jobs or stored jobs"},
    [OPTION_FROM] = {"--from", .value = "LEVEL",
                     .help = "the ramp's first level (default 1/s, or 8 jobs)"},
    [OPTION_TO] = {"--to", .value = "LEVEL",
                   .help = "the ramp's highest level (default: as far as the caps allow)"},
    [OPTION_HOLD] = {"--hold", .value = "DURATION",
                     .help = "how long the ramp stays at each level (default 10s)"},
    [OPTION_JOB_CAP] = {"--max-jobs", .value = "N",
                        .help = "send at most this many jobs in all (default 100,000)"},
    [OPTION_MAX_TIME] = {"--max-time", .value = "DURATION",
                         .help = "stop and clean up after this long (default 1h)"},
    [OPTION_MAX_IN_FLIGHT] =
        {"--max-in-flight", .value = "N",
         .help = "the most requests that may await a reply at once (default 4,096)"},
    [OPTION_KEEP] = {"--keep", .help = "leave the jobs on the head"},
    [OPTION_DRY_RUN] = {"--dry-run", .help = "say what would be sent, and contact nothing"},
    [OPTION_CLEAN] = {"--clean", .value = "RUN|all",
                      .help = "only remove an earlier run's jobs; takes no scenario"},
    [OPTION_START_AT] = {"--start-at", .value = "TIME",
                         .help = "when all shards start: a date, or seconds since 1970"},

    // Spreading the work over machines.
    [OPTION_SHARD] = {"--shard", .value = "I/N",
                      .help = "do part I of N, counting from 0; `headroom merge` joins the parts"},
    [OPTION_SLURM] = {"--slurm", .value = "'OPTIONS'",
                      .help = "run as a Slurm job array, with these sbatch options"},

    // `serve`.
    [OPTION_LISTEN] = {"--listen", .value = "HOST:PORT",
                       .help = "where to listen (default 127.0.0.1:8265); port 0 picks a free one"},
    [OPTION_STATE] = {"--state", .value = "DIR",
                      .help = "store the jobs here, so that they survive a crash"},
    [OPTION_SPEED] = {"--speed", .value = "N", .help = "divide every duration by N"},
    [OPTION_RUNTIME] = {"--runtime", .value = "DURATION",
                        .help = "the run time of a job that states none (default 1s)"},
    [OPTION_RETAIN] = {"--retain", .value = "DURATION",
                       .help = "forget finished jobs after this long (default: never)"},
    [OPTION_MAX_JOBS] = {"--max-jobs", .value = "N",
                         .help = "the most jobs that may wait or run at once (default 1,000,000)"},
    [OPTION_MAX_CONNECTIONS] =
        {"--max-connections", .value = "N",
         .help = "the most connections that may be open at once (default 4,096)"},
    [OPTION_MAX_BODY] = {"--max-body", .value = "SIZE",
                         .help = "the largest body of a submit (default 1MiB)"},
    [OPTION_IDLE] = {"--idle", .value = "DURATION",
                     .help = "close a connection that is silent for this long (default 60s)"},

    // Most commands.
    [OPTION_THREADS] =
        {"--threads", .value = "N",
         .help = "how many threads to use (default: one per core); results stay the same"},
    [OPTION_JSON] = {"--json", .help = "print the summary as JSON in place of the table"},
    [OPTION_OUT] = {"--out", .value = "DIR",
                    .help = "write files and a report to DIR: new, empty or an earlier result"},
    [OPTION_NO_REPORT] = {"--no-report", .help = "with --out: write the data, but no report"},
    [OPTION_JUNIT] = {"--junit", .value = "FILE",
                      .help = "also write each check and its outcome as JUnit XML"},
    [OPTION_HELP] = {"--help", .help = "print this help"},
};
