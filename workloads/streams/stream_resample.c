// A circular block bootstrap. A block has the jobs of all users, since their waits come from what
// they submit at the same time. It moves by whole cycles, so jobs keep their weekday and hour.
//
// The circle is as many whole cycles as the period has. What is left over lies before the circle
// for half of the blocks, and after it for the others, so that every job can be drawn.
#include "workloads/streams/stream_resample.h"

#include "base/util/memory.h"

enum { MIN_BLOCKS = 4 };

struct dated_job {
    int64_t time; // of its chain's first submit
    size_t job;
};

struct resampler {
    const struct stream_jobs *source;
    struct job_copier copier;
    ARRAY(struct dated_job) by_time; // the jobs that are not fixed
    job_list result;
};

// A stretch of the source, and where it goes.
struct piece {
    int64_t from;
    int64_t length;
    int64_t new_from;
    size_t block_number;
};

int64_t stream_resample_block(const struct stream_jobs *stream)
{
    static const int64_t BLOCKS[] = {4 * WEEK, 2 * WEEK, WEEK, DAY, 6 * HOUR};

    int64_t length = stream->to - stream->from;
    for (size_t index = 0; index < LENGTH(BLOCKS); index++) {
        int64_t block = stream_jobs_scale(stream, BLOCKS[index]);
        if (length >= MIN_BLOCKS * block)
            return block;
    }
    return stream_jobs_cycle(stream);
}

static int compare_dated(const void *left, const void *right)
{
    const struct dated_job *a = left;
    const struct dated_job *b = right;
    if (a->time != b->time)
        return compare_i64(a->time, b->time);
    return compare_i64((int64_t)a->job, (int64_t)b->job);
}

// The fixed jobs go straight to the result.
static void sort_jobs(struct resampler *resampler)
{
    const job_list *jobs = &resampler->source->jobs;
    for (size_t job = 0; job < jobs->count; job++) {
        if (job_copier_is_fixed(&resampler->copier, job)) {
            array_push(&resampler->result, jobs->items[job]);
        } else {
            int64_t time = job_copier_chain_time(&resampler->copier, job);
            array_push(&resampler->by_time, (struct dated_job){.time = time, .job = job});
        }
    }

    if (resampler->by_time.count > 0)
        qsort(resampler->by_time.items, resampler->by_time.count, sizeof(struct dated_job),
              compare_dated);
}

static size_t first_at_or_after(const struct resampler *resampler, int64_t time)
{
    size_t low = 0;
    size_t high = resampler->by_time.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (resampler->by_time.items[middle].time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// The jobs at the end of a chain are left out if they would arrive after the period.
static void add_piece(struct resampler *resampler, struct piece piece)
{
    const struct stream_jobs *source = resampler->source;
    int64_t shift = piece.new_from - piece.from;
    size_t end = first_at_or_after(resampler, piece.from + piece.length);
    for (size_t index = first_at_or_after(resampler, piece.from); index < end; index++) {
        size_t job = resampler->by_time.items[index].job;
        if (source->jobs.items[job].submit + shift >= source->to)
            continue;

        struct job copy = job_copier_copy(&resampler->copier, job, piece.block_number, shift);
        array_push(&resampler->result, copy);
    }
}

// Chooses where the block comes from. If it reaches the end of the circle, it goes on at the start.
static void add_block(struct resampler *resampler, struct piece block, uint64_t random)
{
    const struct stream_jobs *source = resampler->source;
    int64_t cycle = stream_jobs_cycle(source);
    int64_t cycle_count = (source->to - source->from) / cycle;
    int64_t circle = cycle_count * cycle;
    int64_t circle_from = random % 2 ? source->from : source->to - circle;

    int64_t cycles_on = (int64_t)(random / 2 % (uint64_t)cycle_count);
    int64_t offset = (block.new_from - circle_from + circle + cycles_on * cycle) % circle;

    struct piece first = block;
    first.from = circle_from + offset;
    first.length = min_i64(block.length, circle - offset);
    add_piece(resampler, first);

    struct piece rest = block;
    rest.from = circle_from;
    rest.length -= first.length;
    rest.new_from += first.length;
    add_piece(resampler, rest);
}

void stream_resample_apply(struct stream_jobs *stream, uint64_t seed)
{
    struct resampler resampler = {.source = stream};
    job_copier_init(&resampler.copier, stream, "block");
    sort_jobs(&resampler);

    int64_t length = stream_resample_block(stream);
    INVARIANT(length > 0);
    struct piece block = {.block_number = 1};
    for (block.new_from = stream->from; block.new_from < stream->to; block.new_from += length) {
        block.length = min_i64(length, stream->to - block.new_from);
        add_block(&resampler, block, mix64(mix64(seed) + block.block_number));
        block.block_number++;
    }

    job_copier_free(&resampler.copier);
    array_free(&resampler.by_time);
    array_free(&stream->jobs);
    stream->jobs = resampler.result;
}
