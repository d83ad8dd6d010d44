#include "scheduler/devices.h"

static void insert_in_order(struct share *shares, uint32_t count, struct share share)
{
    for (; count > 0 && shares[count - 1].device > share.device; count--)
        shares[count] = shares[count - 1];
    shares[count] = share;
}

uint32_t devices_choose(const struct shape *shape, int64_t tasks, const struct room *room,
                        const struct room *ranking, struct share *shares)
{
    int32_t piece = (int32_t)least(shape->gpus, WHOLE);
    int64_t pieces = tasks * (shape->gpus / piece);
    uint32_t count = 0;
    // A round for each distinct rank, tightest first. Whole GPUs mostly need only one.
    for (int32_t done = -1; pieces > 0;) {
        int32_t rank = INT32_MAX;
        for (int32_t device = 0; device < room->gpu_count; device++) {
            int32_t free = ranking->shares[device];
            rank = room->shares[device] >= piece && free > done && free < rank ? free : rank;
        }
        for (int32_t device = 0; device < room->gpu_count && pieces > 0; device++) {
            if (ranking->shares[device] != rank || room->shares[device] < piece)
                continue;
            int32_t taken = (int32_t)least(pieces, room->shares[device] / piece);
            insert_in_order(shares, count++, (struct share){device, taken * piece});
            pieces -= taken;
        }
        done = rank;
    }
    return count;
}
