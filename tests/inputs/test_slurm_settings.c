// What slurm.conf says of preemption, accounting, licences and priority.
#include "tests/support/cluster_text.h"

#include "base/util/array.h"

static void write_conf(const char *lines)
{
    write_file(
        "slurm.conf",
        text_of("SelectType=select/cons_tres\nNodeName=a CPUs=4 RealMemory=10\n%s\n", lines));
}

struct conf_case {
    const char *lines;
    const char *wanted;
};

static void expect_read(const struct conf_case *cases, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        write_conf(cases[index].lines);
        assert_contains(cluster_text("slurm.conf"), cases[index].wanted);
    }
}

static void expect_messages(int status, const struct conf_case *cases, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        write_conf(cases[index].lines);
        assert_contains(cluster_messages(status, "slurm.conf"), cases[index].wanted);
    }
}

#define BY_QOS "PreemptType=preempt/qos\nPreemptMode=REQUEUE\n"

TEST(preemption_is_read)
{
    const struct conf_case cases[] = {
        {"", "preemption:\n"},
        {"PreemptMode=CANCEL", "preemption:\n"},
        {"PreemptType=preempt/qos", "preemption:\n"},
        {BY_QOS, "preemption: by=qos mode=requeue delay=121\n"},
        {BY_QOS "AuthInfo=socket=/run/munge,cred_expire=10", "delay=11\n"},
        {BY_QOS "SchedulerParameters=requeue_delay=30", "delay=30\n"},
        {BY_QOS "PreemptExemptTime=1:30", "exempt=90 "},
        {BY_QOS "PreemptExemptTime=-1", "mode=requeue delay"},
        {"PreemptType=preempt/partition_prio\nPreemptMode=suspend,gang", "by=tier mode=resume"},
        {"PreemptType=preempt/partition_prio\nPreemptMode=GANG", "by=tier mode=off"},
        {"PartitionName=DEFAULT GraceTime=30\nPartitionName=p Nodes=a PreemptMode=cancel",
         "terms of p: mode=cancel grace=30\n"},
        {"JobRequeue=0", " no_requeue\n"},
    };
    expect_read(cases, LENGTH(cases));
}

TEST(each_word_of_enforcement_brings_what_it_implies)
{
    const struct conf_case cases[] = {
        {"", "enforced:\n"},
        {"AccountingStorageEnforce=nojobs", "enforced:\n"},
        {"AccountingStorageEnforce=wckeys", "enforced: associations\n"},
        {"AccountingStorageEnforce=qos", "enforced: associations qos\n"},
        {"AccountingStorageEnforce=Safe", "enforced: associations limits\n"},
        {"AccountingStorageEnforce=limits,qos", "enforced: associations limits qos\n"},
        {"AccountingStorageEnforce=all", "enforced: associations limits qos\n"},
    };
    expect_read(cases, LENGTH(cases));
}

TEST(partitions_have_a_qos_billing_and_lists)
{
    const struct conf_case cases[] = {
        {"PartitionName=p Nodes=a QOS=Part", "terms of p: mode=unset qos=part\n"},
        {"PartitionName=p Nodes=a TRESBillingWeights=\"CPU=1.5,Mem=256G,GRES/gpu:a100=8\"",
         "unset cpus*1.5 memory*0.25 gpus:a100*8\n"},
        {"PriorityFlags=MAX_TRES\nPartitionName=p Nodes=a TRESBillingWeights=mem=2,license/x=3",
         "largest memory*2 licence:x*3\n"},
        {"PartitionName=p Nodes=a AllowAccounts=ML,bio DenyAccounts=bio DenyQos=low",
         " accounts=ml|bio not_qos=low\n"},
        {"PartitionName=p Nodes=a AllowAccounts=ALL DenyAccounts=bio AllowQos=high",
         " not_accounts=bio qos=high\n"},
    };
    expect_read(cases, LENGTH(cases));
}

TEST(priority_weights_flags_and_other_settings_are_read)
{
    const struct conf_case cases[] = {
        {"PriorityWeightQOS=5\nPriorityWeightAssoc=7\nPriorityWeightTRES=CPU=1,GRES/gpu=9",
         " qos=5 account=7 cpus*1 gpus*9\n"},
        {"PriorityFlags=SMALL_RELATIVE_TO_TIME,ACCRUE_ALWAYS", " relative accrues\n"},
        {"PriorityFlags=DEPTH_OBLIVIOUS", " classic\n"},
        {"PriorityFlags=NO_NORMAL_ALL", " raw_qos raw_account raw_tres\n"},
        {"PriorityFlags=NO_NORMAL_PART\nPartitionName=p Nodes=a PriorityJobFactor=4", "factor=4\n"},
        {"Licenses=ansys:4,matlab,ansys:2", "licences: ansys=6 matlab=1\n"},
        {"SchedulerParameters=max_switch_wait=60,assoc_limit_stop",
         "switch_wait=60 limits_block\n"},
        {"EnforcePartLimits=ALL", " all_partitions\n"},
        {"PartitionName=p Nodes=a DefaultTime=INFINITE", " has_default_time\n"},
        {"DependencyParameters=kill_invalid_depend", " cancels_unsatisfiable\n"},
        {"SchedulerParameters=kill_invalid_depend", " cancels_unsatisfiable\n"},
        {"SelectTypeParameters=CR_Core,ENFORCE_BINDING_GRES", " binds_sockets\n"},
    };
    expect_read(cases, LENGTH(cases));
}

TEST(what_is_still_not_modelled_is_named)
{
    const struct conf_case cases[] = {
        {"PreemptMode=SUSPEND,GANG", "PreemptMode=GANG is not modelled"},
        {"PreemptType=preempt/qos", "PreemptMode is OFF"},
        {"PriorityFlags=INCR_ONLY", "INCR_ONLY is not modelled"},
        {"PriorityFlags=NO_FAIR_TREE\nFairShareDampeningFactor=5", "DampeningFactor is not"},
        {"PriorityWeightTRES=energy=3", "energy in PriorityWeightTRES"},
        {"AccountingStorageEnforce=limit", ":3: ignored limit"},
    };
    expect_messages(0, cases, LENGTH(cases));
}

TEST(bad_values_are_refused_with_the_line)
{
    const struct conf_case cases[] = {
        {"PreemptType=preempt/partition", ":3: PreemptType=preempt/partition: write"},
        {"PreemptMode=KILL", ":3: PreemptMode has 'KILL'"},
        {"PreemptExemptTime=5m", ":3: PreemptExemptTime=5m is no time"},
        {"PreemptExemtTime=5", ":3: Slurm does not know PreemptExemtTime"},
        {"Licenses=ansys:many", ":3: Licenses=ansys:many: write"},
        {"PartitionName=p Nodes=a TRESBillingWeights=CPU=-1", ":3: TRESBillingWeights gives CPU"},
        {"PriorityWeightTRES=Mem=1X", ":3: PriorityWeightTRES gives Mem"},
    };
    expect_messages(2, cases, LENGTH(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(preemption_is_read),
        SANDBOXED(each_word_of_enforcement_brings_what_it_implies),
        SANDBOXED(partitions_have_a_qos_billing_and_lists),
        SANDBOXED(priority_weights_flags_and_other_settings_are_read),
        SANDBOXED(what_is_still_not_modelled_is_named),
        SANDBOXED(bad_values_are_refused_with_the_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
