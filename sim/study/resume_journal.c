// Each run is a line: KEY CHECKSUM FIGURES, with the two numbers in hexadecimal. A line that was
// cut short or damaged fails its checksum and is ignored, so its run is done again.
#include "sim/study/resume_journal.h"

#include <errno.h>
#include <inttypes.h>

#include "base/util/memory.h"
#include "base/util/numbers.h"

static uint64_t line_checksum(uint64_t key, const char *figures)
{
    return mix64_text(key, figures);
}

static void read_line(struct resume_journal *journal, char *line)
{
    char *rest = line;
    uint64_t key = strtoull(rest, &rest, 16);
    uint64_t checksum = strtoull(rest, &rest, 16);
    if (*rest == ' ')
        rest++;
    const char *figures = strsep(&rest, "\n");
    if (checksum != line_checksum(key, figures))
        return;

    size_t key_number = intern_add(&journal->keys, &key, sizeof key);
    bool is_new = key_number == journal->figures.count;
    if (is_new)
        array_push(&journal->figures, memory_text(figures));
}

static bool fail_to_write(const struct resume_journal *journal, struct error *error)
{
    return fail_environment(error, "cannot write %s: %s", journal->path, strerror(errno));
}

bool resume_journal_open(struct resume_journal *journal, const char *path, struct error *error)
{
    *journal = (struct resume_journal){.path = path, .file = fopen(path, "a+e")};
    if (!journal->file)
        return fail_to_write(journal, error);

    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, journal->file) > 0)
        read_line(journal, line);
    free(line);

    // The last line may have been cut short, and the next run must not be joined to it.
    fputc('\n', journal->file);
    return true;
}

void resume_journal_close(struct resume_journal *journal)
{
    if (journal->file)
        fclose(journal->file);
    for (size_t index = 0; index < journal->figures.count; index++)
        free(journal->figures.items[index]);
    array_free(&journal->figures);
    intern_free(&journal->keys);
    *journal = (struct resume_journal){0};
}

char *resume_journal_find(struct resume_journal *journal, uint64_t key)
{
    uint32_t key_number = intern_find(&journal->keys, &key, sizeof key);
    if (key_number == NO_INDEX)
        return NULL;

    journal->used++;
    return memory_text(journal->figures.items[key_number]);
}

bool resume_journal_add(struct resume_journal *journal, uint64_t key, const char *figures,
                        struct error *error)
{
    if (!journal->file)
        return true;

    // One call of fprintf holds the stream's lock, so the lines of two threads never mix.
    int written = fprintf(journal->file, "%016" PRIx64 " %016" PRIx64 " %s\n", key,
                          line_checksum(key, figures), figures);
    if (written <= 0 || fflush(journal->file) != 0)
        return fail_to_write(journal, error);
    return true;
}
