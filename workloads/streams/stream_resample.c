// A circular block bootstrap. A block has the jobs of all users, since their waits come from what
// they submit at the same time. It moves by whole seasons, so jobs keep their weekday and hour.
//
// The circle is the period, rounded up to whole seasons. What that adds is filled with the same
// days of a random other season. So every job is drawn once on average.
#include "workloads/streams/stream_resample.h"

#include "base/util/memory.h"
#include "base/util/sort.h"

enum { MIN_BLOCKS = 4 };

struct dated_job {
    int64_t time; // of its workflow's first submit
    size_t job;
};

struct resampler {
    const struct stream_jobs *source;
    struct job_copier copier;
    ARRAY(struct dated_job) by_time; // the jobs that are not fixed
    int64_t season;
    int64_t circle;
    size_t piece_count; // so far; the jobs of each piece have its number in their ids
    job_list result;
};

// A stretch of the source, and where it goes.
struct piece {
    int64_t from;
    int64_t length;
    int64_t new_from;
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
    return stream_jobs_season(stream);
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
            int64_t time = job_copier_workflow_time(&resampler->copier, job);
            array_push(&resampler->by_time, (struct dated_job){.time = time, .job = job});
        }
    }

    array_sort(&resampler->by_time, compare_dated);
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

// The jobs at the end of a workflow are left out if they would arrive after the period.
static void add_piece(struct resampler *resampler, struct piece piece)
{
    const struct stream_jobs *source = resampler->source;
    int64_t shift = piece.new_from - piece.from;
    resampler->piece_count++;

    size_t end = first_at_or_after(resampler, piece.from + piece.length);
    for (size_t index = first_at_or_after(resampler, piece.from); index < end; index++) {
        size_t job = resampler->by_time.items[index].job;
        if (source->jobs.items[job].submit + shift >= source->to)
            continue;

        struct job copy = job_copier_copy(&resampler->copier, job, resampler->piece_count, shift);
        array_push(&resampler->result, copy);
    }
}

// The piece that a block takes from this place on the circle, up to the end of the period or of the
// circle. Its `new_from` is left to the caller.
static struct piece piece_at(const struct resampler *resampler, int64_t place, uint64_t random)
{
    const struct stream_jobs *source = resampler->source;
    int64_t length = source->to - source->from;
    if (place < length)
        return (struct piece){.from = source->from + place, .length = length - place};

    int64_t seasons_back = 1 + (int64_t)(random % (uint64_t)(length / resampler->season));
    return (struct piece){.from = source->from + place - seasons_back * resampler->season,
                          .length = resampler->circle - place};
}

// Fills the period from `from` to `to`, with jobs from a random number of seasons further on.
static void add_block(struct resampler *resampler, int64_t from, int64_t to, uint64_t random)
{
    int64_t seasons_on = (int64_t)(random % (uint64_t)(resampler->circle / resampler->season));
    int64_t shift = seasons_on * resampler->season - resampler->source->from;

    for (int64_t time = from; time < to;) {
        struct piece piece = piece_at(resampler, (time + shift) % resampler->circle, mix64(random));
        piece.length = min_i64(piece.length, to - time);
        piece.new_from = time;
        add_piece(resampler, piece);
        time += piece.length;
    }
}

void stream_resample_apply(struct stream_jobs *stream, uint64_t seed)
{
    int64_t block = stream_resample_block(stream);
    int64_t season = stream_jobs_season(stream);
    INVARIANT(block > 0 && season > 0);

    int64_t season_count = (stream->to - stream->from + season - 1) / season;
    struct resampler resampler = {
        .source = stream, .season = season, .circle = season_count * season};
    job_copier_init(&resampler.copier, stream, "draw");
    sort_jobs(&resampler);

    uint64_t number = 0;
    for (int64_t from = stream->from; from < stream->to; from += block) {
        add_block(&resampler, from, min_i64(from + block, stream->to), mix64(mix64(seed) + number));
        number++;
    }

    job_copier_free(&resampler.copier);
    array_free(&resampler.by_time);
    array_free(&stream->jobs);
    stream->jobs = resampler.result;
}
