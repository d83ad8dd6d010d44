// A `columns` map: which column of another program's CSV holds what, and in which unit.
#pragma once

#include "workloads/requests/job_fields.h"

// What a column can hold. The numbers below FIELD_COUNT are those of the job fields, of which a map
// may name the ones with FIELD_IS_MAPPABLE. Two more times follow, from which fields are worked
// out.
enum { COLUMN_START = FIELD_COUNT, COLUMN_END, COLUMN_KINDS };

struct column_map {
    const char *titles[COLUMN_KINDS]; // NULL where there is no such column
    int64_t units[COLUMN_KINDS];      // what 1 stands for; 0 if the map does not say
    uint64_t digest;                  // equal for equal maps
};

// The map lives in `arena`. NULL with an error.
const struct column_map *column_map_read(const struct doc *map, struct arena *arena,
                                         struct error *error);

// How the cells of such a column are parsed. Its name is the column's key in a map.
struct value_type column_type(size_t column);
