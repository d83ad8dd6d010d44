// Records what is known of the jobs that are left when a run is over: what the running ones have
// used, what each is bound to come to, and what the waiting ones wait for.
#pragma once

struct engine;

// For a run whose clock has stopped at `until`, or whose schedule has `stranded` jobs.
void unfinished_jobs_record(struct engine *engine);
