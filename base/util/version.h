// The versions of the program and of its result files. The build reads HEADROOM_VERSION from here.
#pragma once

#define HEADROOM_VERSION "1.0.0"

// The version of the layout of summary.json and of the files beside it.
enum { RESULT_FORMAT = 1 };
