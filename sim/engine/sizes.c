#include "sim/engine/sizes.h"

static const struct {
    const char *name;
    int64_t max_size;
} CLASSES[SIZE_CLASSES] = {
    {"none", 0},         {"fraction", WHOLE - 1}, {"1", 2 * WHOLE - 1},    {"2-4", 4 * WHOLE},
    {"5-8", 8 * WHOLE},  {"9-32", 32 * WHOLE},    {"33-128", 128 * WHOLE}, {"129-512", 512 * WHOLE},
    {"513+", INT64_MAX},
};

const char *size_class_name(size_t size_class)
{
    return CLASSES[size_class].name;
}

bool sizes_count_gpus(const struct workload *workload)
{
    for (size_t request = 0; request < intern_count(&workload->requests); request++)
        if (request_total(workload_request(workload, request)).gpus > 0)
            return true;
    return false;
}

uint8_t size_class_of(const struct request *request, bool by_gpus)
{
    struct request_totals total = request_total(request);
    double size = by_gpus ? total.gpus : total.cpus;

    uint8_t size_class = 0;
    while (size_class + 1 < SIZE_CLASSES && size > (double)CLASSES[size_class].max_size)
        size_class++;
    return size_class;
}
