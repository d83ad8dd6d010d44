// The declarations of all figures. Look a figure up through figure.h.
#pragma once

#include "base/metrics/figure.h"

extern const struct figure FIGURE_TABLE[];
extern const size_t FIGURE_COUNT;

// A text that a placeholder can stand for.
struct placeholder_choice {
    const char *text;  // in a name
    const char *words; // in a label; NULL for the text itself
};

enum { MAX_PLACEHOLDER_CHOICES = 8, MAX_PLACEHOLDERS = 24 };

// A part of a declared name that varies. One without choices stands for any text, dots included.
struct placeholder {
    const char *name; // with its angle brackets
    struct placeholder_choice choices[MAX_PLACEHOLDER_CHOICES];
};

extern const struct placeholder PLACEHOLDERS[];
extern const size_t PLACEHOLDER_COUNT;
