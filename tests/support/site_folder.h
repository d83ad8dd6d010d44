// A small site's folder, `site`, in the sandbox, and what a scenario makes of it.
#pragma once

#include "tests/support/play.h"
#include "tests/support/sandbox.h"

static inline void write_export(const char *name, const char *text)
{
    write_file(text_of("site/%s", name), text);
}

// Makes the folder with only a slurm.conf, which has these lines too.
static inline void write_site_conf(const char *lines)
{
    shell(0, "mkdir -p site");
    write_export("slurm.conf",
                 text_of("ClusterName=lab\nSelectType=select/cons_tres\nGresTypes=gpu\n"
                         "AccountingStorageType=accounting_storage/slurmdbd\n"
                         "AccountingStorageTRES=gres/gpu\nLicenses=matlab:4\n"
                         "NodeName=n[1-4] CPUs=32 RealMemory=64000 Gres=gpu:4\n"
                         "PartitionName=gpu Nodes=n[1-4] Default=YES\n%s",
                         lines));
}

// Reads the folder as a cluster, in a scenario with these further lines. The caller destroys it.
static inline struct play *site_prepare(const char *lines)
{
    return play_prepare(
        text_of("cluster: '%s/site'\n%s\n", shell(0, "printf %%s \"$PWD\"").out, lines));
}

// The limits that `show` lists with these arguments, as lines of KEY=VALUE.
static inline const char *shown_limits(const char *arguments)
{
    const json_t *summary = parsed(shell(0, "headroom show %s --json", arguments).out);
    const char *lines = "";
    size_t index;
    const json_t *limit;
    json_array_foreach (json_find(summary, "rules.limits"), index, limit)
        lines = text_of("%s%s=%s\n", lines, json_text(limit, "key") + strlen("policy."),
                        json_text(limit, "value"));
    return lines;
}

// Expects the folder to be refused with a message that has both parts.
static inline void expect_site_error(const char *place, const char *words)
{
    const char *said = shell(2, "headroom show site --set start=2026-03-02").err;
    assert_contains(said, place);
    assert_contains(said, words);
}
