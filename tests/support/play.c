#include "tests/support/play.h"

#include "base/memory.h"
#include "files/doc_read.h"
#include "sim/figures.h"

struct play *play_prepare(const char *yaml)
{
    struct play *play = memory_zeroed(1, sizeof *play);
    const struct doc *root = NULL;
    struct error error;
    shelf_init(&play->shelf, NULL);
    require(doc_read(yaml, (struct origin){"test", 1}, &play->arena, &root, &error) &&
                scenario_read(&play->scenario, root, &play->shelf, &error) &&
                trial_prepare(&play->trial, &play->scenario, 0, 1, &play->shelf, NULL, &error),
            "%s\nin %s", error.text, yaml);
    return play;
}

struct play *play_run(const char *format, ...)
{
    char *yaml = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&yaml, format, arguments);
    va_end(arguments);
    require(length >= 0, "out of memory");
    struct play *play = play_prepare(yaml);
    free(yaml);
    struct error error;
    play->trial.setup.keeps_history = true;
    require(trial_run(&play->trial, &error), "%s", error.text);
    return play;
}

void play_destroy(struct play *play)
{
    trial_free(&play->trial);
    scenario_free(&play->scenario);
    shelf_free(&play->shelf);
    arena_free(&play->arena);
    free(play);
}

double play_figure(const struct play *play, const char *name)
{
    json_t *figures = figures_of(&play->trial);
    double value = json_figure(figures, name);
    json_decref(figures);
    return value;
}
