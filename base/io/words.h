// Provides is_blank, for splitting a text into words.
#pragma once

#include "base/util/ascii.h"
