#include "cli/status_line.h"

#include <math.h>

#include "base/util/clock.h"
#include "base/util/format.h"
#include "base/util/numbers.h"
#include "cli/terminal.h"

#define SECONDS_BEFORE_FIRST_DRAW 0.5
#define SECONDS_BETWEEN_DRAWS 0.2

static double clock_seconds(void)
{
    return in_seconds(clock_now(CLOCK_MONOTONIC));
}

static struct phrase describe_progress(const struct status_line *line, double now)
{
    double fraction = fmin(ratio((double)line->progress.done, (double)line->progress.total), 1);

    // The line is erased when the work is done, so it never says 100%.
    double percent = fmin(floor(100 * fraction), 99);
    if (fraction <= 0 || fraction >= 1)
        return phrase_of("%s: %.0f%%", line->activity, percent);

    double seconds_left = ceil((now - line->started) * (1 - fraction) / fraction);
    return phrase_of("%s: %.0f%%, about %.20s left", line->activity, percent,
                     human_duration(seconds_left).text);
}

static void on_progress(struct progress *progress)
{
    // A worker does not wait for another that is drawing.
    struct status_line *line = (struct status_line *)progress;
    if (pthread_mutex_trylock(&line->lock) != 0)
        return;

    double now = clock_seconds();
    if (now >= line->next_draw) {
        terminal_redraw(stderr, describe_progress(line, now).text);
        line->next_draw = now + SECONDS_BETWEEN_DRAWS;
        line->is_drawn = true;
    }
    pthread_mutex_unlock(&line->lock);
}

struct progress *status_line_start(struct status_line *line, const char *activity, int64_t runs)
{
    double now = clock_seconds();
    *line = (struct status_line){
        .progress = {.total = runs * STEPS_PER_RUN},
        .activity = activity,
        .started = now,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .next_draw = now + SECONDS_BEFORE_FIRST_DRAW,
    };
    if (terminal_is_live(stderr))
        line->progress.changed = on_progress;
    return &line->progress;
}

void status_line_stop(struct status_line *line)
{
    if (line->is_drawn)
        terminal_redraw(stderr, "");
    line->is_drawn = false;
}
