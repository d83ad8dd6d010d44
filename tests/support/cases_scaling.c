// The choices of a random case that has the flavour CASE_SCALING.
#include "tests/support/cases_writer.h"

static void write_range(struct case_writer *writer, int nodes)
{
    int min = one_in(writer, 2) ? 0 : draw_below(writer, (size_t)nodes + 1);
    fprintf(writer->file, "autoscale: {min: %d, max: %d", min, nodes);
    CHOOSE(writer, ", boot: ", "0", "1", "2", "2", "5", "{uniform: {min: 1, max: 6}}");
    CHOOSE(writer, ", idle: ", "", "0", "1", "3", "3", "10", "never");
    fputs("}", writer->file);
}

void write_pool_size(struct case_writer *writer, int nodes)
{
    if (!has_flavour(writer, CASE_SCALING) || one_in(writer, 4)) {
        fprintf(writer->file, "nodes: %d", nodes);
        return;
    }

    write_range(writer, one_in(writer, 4) ? 3 * nodes : nodes);
    CHOOSE(writer, ", price_per_hour: ", "", "1", "2", "7");
    CHOOSE(writer, ", spot: ", "", "", "", "", "{mean_lifetime: 30, notice: 0}",
           "{mean_lifetime: 30, notice: 2}", "{mean_lifetime: 100, notice: 8}");
}

void write_autoscaler(struct case_writer *writer)
{
    if (has_flavour(writer, CASE_SCALING))
        CHOOSE(writer, "\n  autoscaler: ", "simple", "simple", "simple", "ray", "ray", "kubernetes",
               "kubernetes\n  scan_interval: 2\n  delay_after_add: 3");
}
