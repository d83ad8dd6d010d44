// libFuzzer's way in. FUZZ_TARGET names the target.
#include <stdint.h>
#include <stdlib.h>

#include "tests/fuzz/targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_try(getenv("FUZZ_TARGET"), bytes, size);
    return 0;
}
