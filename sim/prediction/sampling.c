#include "sim/prediction/sampling.h"

#include <math.h>

// The multiples of the golden ratio fill the unit interval evenly, and fall in with no period.
size_t sampled_job(size_t sample, size_t first, size_t end)
{
    double fraction = fmod(0.5 + (double)sample * (sqrt(5) - 1) / 2, 1);
    return first + (size_t)(fraction * (double)(end - first));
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
