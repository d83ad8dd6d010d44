#include "sim/scenario/cluster/model_names.h"

#include <fnmatch.h>
#include <string.h>

#include "base/util/array.h"
#include "base/util/format.h"

static const char *const GPU_MODELS[] = {
    "?(nvidia|tesla|gpu)?(g)[abhpv][1-8]0[02]*", // A100, GH200, V100S, A6000
    "@(a10|a10g|a16|a30|a40|h20|k20|k40|k80|l4|l20|l40|l40s|m40|m60|p4|p40|t4|a[45]500)",
    "@(*[gr]tx*|titan*|quadro*|[1-5]0[6-9]0?(ti)|mi[1-9][0-9]*)",
    "@(kepler|maxwell|pascal|volta|turing|ampere|ada|lovelace|hopper|blackwell)"};

static const char *const OTHER_HARDWARE[] = {
    "?(gpu|vram|gpumem)+([0-9])g?(b|ib)",
    "@(intel|amd|arm|nvidia|xeon*|epyc*|grace|zen?([1-9])|naples|rome|milan|genoa|bergamo|turin)",
    "@(sandybridge|ivybridge|haswell|broadwell|*lake|cascade|*rapids|sapphire)"};

// Empty at the end of the text.
static struct phrase next_word(const char **text)
{
    static const char BETWEEN_WORDS[] = " _-.:/=";
    *text += strspn(*text, BETWEEN_WORDS);
    int length = (int)strcspn(*text, BETWEEN_WORDS);
    struct phrase word = phrase_of("%.*s", length, *text);
    *text += length;
    return word;
}

static bool matches_any(const char *word, const char *const *patterns, size_t count)
{
    for (size_t index = 0; index < count; index++)
        if (fnmatch(patterns[index], word, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return true;
    return false;
}

bool names_gpu_model(const char *name)
{
    while (*name)
        if (matches_any(next_word(&name).text, GPU_MODELS, LENGTH(GPU_MODELS)))
            return true;
    return false;
}

static bool has_word(const char *text, const char *word)
{
    while (*text)
        if (strcasecmp(next_word(&text).text, word) == 0)
            return true;
    return false;
}

bool names_hardware_beyond(const char *name, const char *known)
{
    while (*name) {
        struct phrase word = next_word(&name);
        bool is_hardware = names_gpu_model(word.text) ||
                           matches_any(word.text, OTHER_HARDWARE, LENGTH(OTHER_HARDWARE));
        if (is_hardware && !has_word(known, word.text))
            return true;
    }
    return false;
}
