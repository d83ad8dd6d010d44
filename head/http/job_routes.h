// The handlers of the routes that concern one job. Those that change something only propose it to
// the head, and their replies wait for the commit.
#pragma once

#include "head/http/exchange.h"

// POST /api/jobs/: submits the job that the body describes.
void job_routes_submit(struct exchange *exchange);

// GET /api/jobs/ID: gives the job's record.
void job_routes_get(struct exchange *exchange);

// GET /api/jobs/ID/logs: gives the job's log so far.
void job_routes_get_log(struct exchange *exchange);

// POST /api/jobs/ID/stop: stops the job, unless it has finished.
void job_routes_stop(struct exchange *exchange);

// DELETE /api/jobs/ID: deletes the job, which must have finished.
void job_routes_delete(struct exchange *exchange);

// Returns the job that the path names, which the head owns. If there is none, it replies 404 and
// returns NULL.
struct live_job *job_routes_find(struct exchange *exchange);
