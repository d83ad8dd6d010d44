// Every command here only reads. `scontrol -a` also shows hidden partitions, with their nodes and
// jobs. Records are asked for on several lines, where a user's text cannot run into the next field.
#include "sim/capture/slurm_exports.h"

#include "sim/capture/slurm_fields.h"

const struct export_command SLURM_EXPORT_COMMANDS[SLURM_EXPORTS] = {
    [SLURM_SETTINGS] =
        {"config.txt", .meaning = "the settings", .noun = "setting",
         .consequence =
             "Slurm's defaults stand in for the site's priorities, backfill and preemption",
         .command = "scontrol show config", .form = FORM_SETTINGS, .fields = SLURM_SETTING_FIELDS},
    [SLURM_PARTITIONS] = {"partitions.txt", .meaning = "the partitions", .noun = "partition",
                          .consequence = "no partition has limits or defaults",
                          .command = "scontrol -a show partition", .form = FORM_RECORDS,
                          .fields = SLURM_PARTITION_FIELDS,
                          .when_empty = "No partitions in the system"},
    [SLURM_TOPOLOGY] = {"topology.txt", .meaning = "the switches", .noun = "record",
                        .consequence = "jobs are placed without regard to the network",
                        .command = "scontrol show topology", .needs = WITH_TOPOLOGY,
                        .form = FORM_RECORDS, .fields = SLURM_TOPOLOGY_FIELDS},
    [SLURM_LICENCES] = {"licenses.txt", .meaning = "the licences", .noun = "licence",
                        .consequence = "licences that are kept in Slurm's database are unknown",
                        .command = "scontrol show licenses", .form = FORM_RECORDS,
                        .fields = SLURM_LICENCE_FIELDS, .when_empty = "No licenses configured",
                        .may_be_empty = true},
    [SLURM_RESERVATIONS] = {"reservations.txt", .meaning = "the reservations",
                            .noun = "reservation",
                            .consequence = "reserved nodes seem free, also during maintenance",
                            .command = "scontrol show reservation", .form = FORM_RECORDS,
                            .fields = SLURM_RESERVATION_FIELDS,
                            .when_empty = "No reservations in the system", .may_be_empty = true},
    [SLURM_NODES] =
        {"nodes.txt", .meaning = "the nodes", .noun = "node",
         .consequence =
             "nothing can be simulated until the folder has the site's slurm.conf and gres.conf",
         .command = "scontrol -a show node", .form = FORM_RECORDS, .fields = SLURM_NODE_FIELDS,
         .when_empty = "No nodes in the system"},
    [SLURM_QUEUE] = {"jobs.txt", .meaning = "the queue", .noun = "job",
                     .consequence = "`when` has no queue to play forward",
                     .command = "scontrol -a -d show job", .form = FORM_JOBS,
                     .fields = SLURM_JOB_FIELDS, .when_empty = "No jobs in the system",
                     .may_be_empty = true},
    [SLURM_JOB_IDS] = {NULL, .meaning = "the jobs' ids", .noun = "job",
                       .consequence =
                           "a job's name that imitates a whole record can add a false job",
                       .command = "squeue -a -t all -o %A|%T", .form = FORM_TABLE,
                       .fields = SLURM_JOB_ID_FIELDS, .when_empty = "JOBID", .may_be_empty = true},
    [SLURM_SHARES] = {"sshare.txt", .meaning = "past usage", .noun = "association",
                      .consequence = "all users begin level in fair share",
                      .command = "sshare -a -m -P -o Account,User,Partition,RawShares,RawUsage",
                      .needs = WITH_FAIR_SHARE, .form = FORM_TABLE, .fields = SLURM_SHARE_FIELDS},
    [SLURM_QOS] = {"qos.txt", .meaning = "the QOS", .noun = "row",
                   .consequence = "no QOS has limits or a priority",
                   .command = "sacctmgr -P show qos", .needs = WITH_DATABASE, .form = FORM_TABLE,
                   .fields = SLURM_QOS_FIELDS},
    [SLURM_ASSOCIATIONS] =
        {"assoc.txt", .meaning = "the associations", .noun = "association",
         .consequence = "no account or user has limits",
         .command = "sacctmgr -P show assoc format=Cluster,Account,User,Partition,ParentName,Share,"
                    "Priority,GrpJobs,GrpTRES,GrpSubmit,GrpWall,GrpTRESMins,GrpTRESRunMins,MaxJobs,"
                    "MaxTRES,MaxTRESPerNode,MaxSubmit,MaxWall,MaxTRESMins,QOS,DefaultQOS,ID",
         .needs = WITH_DATABASE, .form = FORM_TABLE, .fields = SLURM_ASSOCIATION_FIELDS},
    [SLURM_USERS] = {"users.txt", .meaning = "the default accounts", .noun = "user",
                     .consequence = "a job that names no account gets its user's first",
                     .command = "sacctmgr -P show user", .needs = WITH_DATABASE, .form = FORM_TABLE,
                     .fields = SLURM_USER_FIELDS},
    [SLURM_DATABASE_SETTINGS] =
        {NULL, .meaning = "the database's settings", .noun = "setting",
         .consequence = "whether PrivateData hides past jobs is judged from the jobs themselves",
         .command = "sacctmgr show config", .needs = WITH_DATABASE, .form = FORM_SETTINGS,
         .fields = SLURM_DATABASE_FIELDS, .heading = "SlurmDBD configuration"},
    [SLURM_EVENTS] =
        {"events.txt", .meaning = "node events", .noun = "event",
         .consequence = "no node is down or drained during the history",
         .command = "sacctmgr -P show event Start=FROM format=Cluster,NodeName,Start,End,State",
         .needs = WITH_DATABASE, .form = FORM_TABLE, .fields = SLURM_EVENT_FIELDS,
         .may_be_empty = true},
    [SLURM_PAST_RESERVATIONS] = {"past-reservations.txt", .meaning = "past reservations",
                                 .noun = "reservation",
                                 .consequence = "maintenance during the history is not replayed",
                                 .command = "sacctmgr -P show reservation Start=FROM "
                                            "format=Cluster,Name,Nodenames,Flags,TRES,Start,End",
                                 .needs = WITH_DATABASE, .form = FORM_TABLE,
                                 .fields = SLURM_PAST_RESERVATION_FIELDS, .may_be_empty = true},
    [SLURM_HISTORY] =
        {"sacct.txt", .meaning = "the history", .noun = "job",
         .consequence = "`run` has no history to replay, and `when` gives no likely range",
         .command =
             "sacct -a -X -D -P --noconvert --delimiter=MARK -S FROM -E TO --format=JobID,"
             "JobName,User,Account,QOS,Partition,Reservation,State,Submit,Eligible,Start,End,"
             "Elapsed,Suspended,Timelimit,NNodes,NodeList,ReqTRES,AllocTRES,Constraints",
         .needs = WITH_DATABASE, .form = FORM_TABLE, .fields = SLURM_HISTORY_FIELDS},
};
