#include "sim/script/script_record.h"

#include <ctype.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/util/memory.h"

// A script is called millions of times in a run.
enum { MAX_PRINTED_LINES = 100 };

struct script_record {
    atomic_int_fast64_t printed_lines;
    atomic_bool is_taken;
    atomic_bool is_written;
    struct error error;
};

struct script_record *script_record_create(void)
{
    void *shared = mmap(NULL, sizeof(struct script_record), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        memory_exhausted();
    return shared;
}

void script_record_destroy(struct script_record *record)
{
    munmap(record, sizeof *record);
}

void script_record_add_failure(struct script_record *record, const struct error *error)
{
    if (atomic_exchange(&record->is_taken, true))
        return;

    record->error = *error;
    record->is_written = true;
}

bool script_record_check(const struct script_record *record, struct error *error)
{
    if (!record->is_written)
        return true;

    *error = record->error;
    return false;
}

void script_record_print(struct script_record *record, struct origin origin, const char *text)
{
    int64_t earlier_lines = atomic_fetch_add(&record->printed_lines, 1);
    if (earlier_lines > MAX_PRINTED_LINES)
        return;

    struct error line;
    if (earlier_lines < MAX_PRINTED_LINES)
        error_write(&line, false, "%.500s", text);
    else
        error_write(&line, false, "only the first %d prints are shown", MAX_PRINTED_LINES);
    error_add_origin(&line, origin);

    // A job's texts come from a log, and must not steer the terminal.
    for (char *character = line.text; *character; character++) {
        if (iscntrl((unsigned char)*character))
            *character = ' ';
    }
    fprintf(stderr, "%s\n", line.text);
}
