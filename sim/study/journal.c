// A line is: the key, a checksum of the figures, and the figures. One that was cut short or
// damaged fails its checksum, and its run is done again.
#include "sim/study/journal.h"

#include <errno.h>
#include <inttypes.h>

#include "base/util/memory.h"
#include "base/util/numbers.h"

static void read_line(struct journal *journal, char *line)
{
    char *rest = line;
    uint64_t key = strtoull(rest, &rest, 16);
    uint64_t checksum = strtoull(rest, &rest, 16);
    rest += *rest == ' ';
    rest[strcspn(rest, "\n")] = '\0';
    if (checksum == mix64_text(key, rest) &&
        intern_add(&journal->keys, &key, sizeof key) == journal->figures.count)
        array_push(&journal->figures, memory_text(rest));
}

static bool cannot_write(const struct journal *journal, struct error *error)
{
    return fail_surroundings(error, "cannot write %s: %s", journal->path, strerror(errno));
}

bool journal_open(struct journal *journal, const char *path, struct error *error)
{
    *journal = (struct journal){.path = path, .file = fopen(path, "a+e")};
    if (!journal->file)
        return cannot_write(journal, error);
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, journal->file) > 0;)
        read_line(journal, line);
    free(line);
    fputc('\n', journal->file); // ends a line that was cut short
    return true;
}

void journal_close(struct journal *journal)
{
    if (journal->file)
        fclose(journal->file);
    while (journal->figures.count > 0)
        free(array_pop(&journal->figures));
    array_free(&journal->figures);
    intern_free(&journal->keys);
    *journal = (struct journal){0};
}

char *journal_find(struct journal *journal, uint64_t key)
{
    uint32_t index = intern_find(&journal->keys, &key, sizeof key);
    journal->used += index != NO_INDEX;
    return index == NO_INDEX ? NULL : memory_text(journal->figures.items[index]);
}

bool journal_add(struct journal *journal, uint64_t key, const char *figures, struct error *error)
{
    // One call of fprintf holds the stream's lock, so lines never mix.
    return !journal->file ||
           (fprintf(journal->file, "%016" PRIx64 " %016" PRIx64 " %s\n", key,
                    mix64_text(key, figures), figures) > 0 &&
            fflush(journal->file) == 0) ||
           cannot_write(journal, error);
}
