#include "sim/scenario/cluster/hardware_names.h"

#include <fnmatch.h>
#include <string.h>

#include "base/util/array.h"
#include "base/util/format.h"

// These are the shell's extended patterns: ?(a|b) is an optional choice, @(a|b) a required one, and
// +(a) one or more. Each must match a whole word.
static const char *const GPU_MODELS[] = {
    // Data-centre cards with three digits or more, such as A100, GH200, V100S and A6000.
    "?(nvidia|tesla|gpu)?(g)[abhpv][1-8]0[02]*",
    // The other data-centre cards.
    "@(a10|a10g|a16|a30|a40|h20|k20|k40|k80|l4|l20|l40|l40s|m40|m60|p4|p40|t4|a[45]500)",
    // Desktop and workstation cards, and AMD's Instinct.
    "@(*[gr]tx*|titan*|quadro*|[1-5]0[6-9]0?(ti)|mi[1-9][0-9]*)",
    // NVIDIA's architectures.
    "@(kepler|maxwell|pascal|volta|turing|ampere|ada|lovelace|hopper|blackwell)",
};

static const char *const OTHER_HARDWARE[] = {
    // Sizes of memory.
    "?(gpu|vram|gpumem)+([0-9])g?(b|ib)",
    // Makers, lines of CPUs, and AMD's generations.
    "@(intel|amd|arm|nvidia|xeon*|epyc*|grace|zen?([1-9])|naples|rome|milan|genoa|bergamo|turin)",
    // Intel's generations.
    "@(sandybridge|ivybridge|haswell|broadwell|*lake|cascade|*rapids|sapphire)",
};

// Returns the next word, and moves `*cursor` past it. The word is empty at the end of the text.
static struct phrase next_word(const char **cursor)
{
    static const char SEPARATORS[] = " _-.:/=";
    const char *start = *cursor + strspn(*cursor, SEPARATORS);
    int length = (int)strcspn(start, SEPARATORS);
    *cursor = start + length;
    return phrase_of("%.*s", length, start);
}

static bool matches_any(const char *word, const char *const *patterns, size_t count)
{
    for (size_t index = 0; index < count; index++)
        if (fnmatch(patterns[index], word, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static bool is_gpu_model(const char *word)
{
    return matches_any(word, GPU_MODELS, LENGTH(GPU_MODELS));
}

static bool has_word(const char *text, const char *wanted)
{
    while (*text) {
        struct phrase word = next_word(&text);
        if (strcasecmp(word.text, wanted) == 0)
            return true;
    }
    return false;
}

bool hardware_name_has_gpu_model(const char *name)
{
    while (*name) {
        struct phrase word = next_word(&name);
        if (is_gpu_model(word.text))
            return true;
    }
    return false;
}

bool hardware_name_adds_to(const char *name, const char *known)
{
    while (*name) {
        struct phrase word = next_word(&name);
        bool is_hardware = is_gpu_model(word.text) ||
                           matches_any(word.text, OTHER_HARDWARE, LENGTH(OTHER_HARDWARE));
        if (is_hardware && !has_word(known, word.text))
            return true;
    }
    return false;
}

// A device plugin may call GPUs anything. NVIDIA's plugins also offer network cards.
bool hardware_resource_may_be_gpu(const char *name)
{
    static const char *const OF_A_MAKER[] = {
        "@(nvidia|amd).com/!(*@(rdma|roce|sriov|mlnx|hostdev|nic|net)*|ib*)"};
    if (strcasestr(name, "gpu") || strstr(name, "/mig-") || hardware_name_has_gpu_model(name))
        return true;
    return matches_any(name, OF_A_MAKER, LENGTH(OF_A_MAKER));
}
