#include "cli/status_line.h"

#include <math.h>

#include "base/util/clock.h"
#include "base/util/format.h"
#include "base/util/numbers.h"
#include "cli/terminal.h"

#define QUIET_SECONDS 0.5
#define SECONDS_PER_DRAW 0.2

static double clock_seconds(void)
{
    return in_seconds(clock_of(CLOCK_MONOTONIC));
}

static void draw(struct progress *progress)
{
    struct status_line *line = (struct status_line *)progress;
    if (pthread_mutex_trylock(&line->lock) != 0)
        return;
    double now = clock_seconds();
    double share = fmin(ratio((double)progress->done, (double)progress->total), 1);
    if (now >= line->next_draw) {
        struct phrase text = phrase_of("%s: %.0f%%", line->doing, fmin(floor(100 * share), 99));
        if (share > 0 && share < 1)
            text =
                phrase_of("%.60s, about %.20s left", text.text,
                          human_duration(ceil((now - line->started) * (1 - share) / share)).text);
        terminal_redraw(stderr, text.text);
        line->next_draw = now + SECONDS_PER_DRAW;
        line->drawn = true;
    }
    pthread_mutex_unlock(&line->lock);
}

struct progress *status_line_start(struct status_line *line, const char *doing, int64_t runs)
{
    double now = clock_seconds();
    *line = (struct status_line){
        .progress = {.total = runs * STEPS_PER_RUN,
                     .changed = terminal_is_live(stderr) ? draw : NULL},
        .doing = doing,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .started = now,
        .next_draw = now + QUIET_SECONDS,
    };
    return &line->progress;
}

void status_line_stop(struct status_line *line)
{
    if (line->drawn)
        terminal_redraw(stderr, "");
    line->drawn = false;
}
