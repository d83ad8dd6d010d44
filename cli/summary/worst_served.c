#include "cli/summary/worst_served.h"

#include <math.h>
#include <string.h>

#include "base/metrics/groups.h"
#include "cli/summary/words.h"

static const char *label_of(struct sheet *sheet, const json_t *summary, struct worst_served worst)
{
    bool is_size = worst.group.grouping && strcmp(worst.group.grouping, "sizes") == 0;
    if (!is_size)
        return figure_label(&sheet->arena, worst.figure);

    // A size's own label cannot say whether it counts GPUs or CPUs.
    const char *delay = figure_label(&sheet->arena, groups_delay_of(worst.figure));
    return sheet_format(sheet, "%s of jobs with %s", delay,
                        size_words(summary, worst.group.name).text);
}

const char *worst_served_words(struct sheet *sheet, const json_t *summary, const char *figure)
{
    struct worst_served worst = groups_worst_served(summary, figure, &sheet->arena);
    if (!worst.figure)
        return "";

    return sheet_format(sheet, "the %s is %s (%s)", label_of(sheet, summary, worst),
                        figure_phrase(summary, worst.figure).text,
                        human_count(fmax(round(worst.group.jobs), 1), "job").text);
}
