#include "cli/report/goal_lines.h"

#include <math.h>
#include <string.h>

#include "cli/summary/words.h"

enum { MAX_GOAL_LINES = 2 }; // the size of the array `goals` in style.gp

double plot_goal_lines(struct plot *plot, const json_t *goals, const char *figure,
                       const char *currency)
{
    double max_bound = 0;
    size_t count = 0;

    size_t index;
    const json_t *goal;
    json_array_foreach (goals, index, goal) {
        if (count == MAX_GOAL_LINES)
            break;
        if (strcmp(json_text(goal, "figure"), figure) != 0)
            continue;

        double bound = figure_in(goal, "goals[]", "bound");
        struct phrase label =
            phrase_of("Goal: %.40s", figure_value_phrase(currency, figure, bound).text);
        count++;
        plot_set_number(plot, phrase_of("goals[%zu]", count).text, bound);
        plot_set_text(plot, phrase_of("goal_names[%zu]", count).text, label.text);
        max_bound = fmax(max_bound, bound);
    }

    plot_set_number(plot, "goal_count", (double)count);
    return max_bound;
}
