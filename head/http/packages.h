// The routes by which Ray's client uploads a job's working directory. The head runs nothing, so it
// keeps only a package's name, to save the client from sending it again.
#pragma once

#include "head/http/exchange.h"

// GET /api/packages/gcs/NAME: replies 200 if the package has been uploaded, and 404 if not.
void packages_get(struct exchange *exchange);

// PUT /api/packages/gcs/NAME: remembers the name.
void packages_put(struct exchange *exchange);
