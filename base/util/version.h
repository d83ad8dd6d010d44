#pragma once

#define HEADROOM_VERSION "0.2.0"

// The layout of summary.json and of the files beside it.
enum { RESULT_FORMAT = 1 };
