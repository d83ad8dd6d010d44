#include "sim/capture/history.h"

#include "base/util/ascii.h"
#include "base/util/memory.h"

// A run that had not ended by the end of a slice is in a newer one, perhaps in another state. Dates
// in this form compare as texts do.
static bool has_ended_by(const struct records *history, size_t row, const char *date)
{
    const char *end = records_text(history, row, "End");
    return is_digit(*end) && strcmp(end, date) <= 0;
}

// A job that was requeued or resized has a row for each run, and ids come round again.
static char *name_of_run(const struct records *history, size_t row)
{
    return memory_format("%s %s %s %s", records_text(history, row, "Submit"),
                         records_text(history, row, "JobID"), records_text(history, row, "Start"),
                         records_text(history, row, "End"));
}

// Moves a row and its values to a place that is no later. Returns the end of its values there.
static size_t move_row(struct records *history, size_t row, size_t place, size_t first_value)
{
    struct record record = history->list.items[row];
    memmove(&history->values.items[first_value], &history->values.items[record.first],
            record.count * sizeof *history->values.items);
    record.first = first_value;
    history->list.items[place] = record;
    return first_value + record.count;
}

void history_join_slice(struct history_joiner *joiner, struct records *history, const char *end)
{
    size_t first_row = joiner->row_count;
    size_t newer_runs = intern_count(&joiner->seen);
    size_t value_count = history->values.count;
    if (first_row < history->list.count)
        value_count = history->list.items[first_row].first;

    for (size_t row = first_row; row < history->list.count; row++) {
        if (joiner->has_slice && !has_ended_by(history, row, end))
            continue;

        // One that ended just between two slices is in both.
        char *name = name_of_run(history, row);
        uint32_t run = intern_add_text(&joiner->seen, name);
        free(name);
        if (run < newer_runs)
            continue;

        history->list.items[row].sort_key = intern_at(&joiner->seen, run);
        value_count = move_row(history, row, joiner->row_count, value_count);
        joiner->row_count++;
    }

    history->list.count = joiner->row_count;
    history->values.count = value_count;
    joiner->has_slice = true;
}

void history_finish(struct history_joiner *joiner, struct records *history)
{
    records_sort(history);
    intern_free(&joiner->seen);
}
