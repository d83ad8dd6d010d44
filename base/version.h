#pragma once

#define HEADROOM_VERSION "0.1.0"
