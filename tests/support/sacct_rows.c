#include "tests/support/sacct_rows.h"

#include <time.h>

enum { FIFTH_OF_JANUARY = 1767571200 };

static const char *date_of(int minutes)
{
    if (minutes < 0)
        return "Unknown";

    time_t seconds = FIFTH_OF_JANUARY + (time_t)minutes * 60;
    struct tm date;
    gmtime_r(&seconds, &date);
    char text[32];
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", &date);
    return text_of("%s", text);
}

static const char *duration_of(int minutes)
{
    return text_of("%d-%02d:%02d:00", minutes / 1440, minutes / 60 % 24, minutes % 60);
}

static const char *or_else(const char *text, const char *otherwise)
{
    return text ? text : otherwise;
}

const char *sacct_line(struct history_row row)
{
    const char *requested = or_else(row.tres, "cpu=1,gres/gpu=1,node=1");
    const char *allocated = "";
    const char *node_list = "None assigned";
    int elapsed = 0;
    if (row.start >= 0) {
        allocated = requested;
        node_list = or_else(row.node_list, "g1");
        if (row.end >= 0)
            elapsed = row.end - row.start;
    }
    const char *limit = row.limit ? duration_of(row.limit) : "UNLIMITED";

    return text_of("%s|%s|%s|%s|%s|%s|%s|%s|%s|%s|%s|%s|%s\n", row.id, or_else(row.user, "ann"),
                   or_else(row.partition, "main"), or_else(row.state, "COMPLETED"),
                   date_of(row.submit), date_of(row.start), date_of(row.end), duration_of(elapsed),
                   limit, node_list, requested, allocated, or_else(row.constraint, ""));
}

void write_site(const char *nodes_and_partitions)
{
    write_file("slurm.conf", text_of("SelectType=select/cons_tres\n"
                                     "SelectTypeParameters=CR_Core_Memory\n"
                                     "GresTypes=gpu,shard,fpga\n"
                                     "AccountingStorageTRES=gres/gpu\n"
                                     "%s\n",
                                     nodes_and_partitions));
}

json_t *on_site(const char *command, const char *options)
{
    return parsed(
        shell(0, "headroom %s jobs.txt --cluster slurm.conf --json %s", command, options).out);
}

const char *refusal_on_site(const char *command, const char *options)
{
    return shell(2, "headroom %s jobs.txt --cluster slurm.conf %s", command, options).err;
}
