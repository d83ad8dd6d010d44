#include "sim/prediction/sampling.h"

static size_t common_divisor(size_t a, size_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

// Each sample is from the middle of its own slice of the jobs. Steps of about 0.618 of the slices,
// the golden section, leave no wide gap for long; and without a common divisor they miss no slice.
size_t sampled_job(size_t sample, size_t samples, size_t first, size_t end)
{
    size_t step = samples * 618 / 1000;
    while (common_divisor(step, samples) != 1)
        step++;

    size_t slice = sample * step % samples;
    return first + (2 * slice + 1) * (end - first) / (2 * samples);
}

size_t sample_waiting_jobs(const struct queue_state *state, uint32_t jobs[MAX_SAMPLED_JOBS])
{
    size_t last = state->jobs.count - 1;
    size_t first = 0;
    while (!state->jobs.items[first].is_waiting)
        first++;

    // The others are taken at even steps, from a place that differs between moments.
    size_t others = last - first;
    size_t count = others < MAX_SAMPLED_JOBS - 1 ? others : MAX_SAMPLED_JOBS - 1;
    for (size_t index = 0; index < count; index++) {
        size_t offset = mix64((uint64_t)state->moment) % others;
        jobs[index] = (uint32_t)(first + (index * others + offset) / count);
    }
    jobs[count] = (uint32_t)last;
    return count + 1;
}
