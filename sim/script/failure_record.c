#include "sim/script/failure_record.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "base/util/memory.h"

struct failure_record {
    atomic_bool is_taken;
    atomic_bool is_written;
    struct error error;
};

struct failure_record *failure_record_create(void)
{
    void *shared = mmap(NULL, sizeof(struct failure_record), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        memory_exhausted();
    return shared;
}

void failure_record_destroy(struct failure_record *record)
{
    munmap(record, sizeof *record);
}

void failure_record_add(struct failure_record *record, const struct error *error)
{
    if (atomic_exchange(&record->is_taken, true))
        return;

    record->error = *error;
    record->is_written = true;
}

bool failure_record_check(const struct failure_record *record, struct error *error)
{
    if (!record->is_written)
        return true;

    *error = record->error;
    return false;
}
