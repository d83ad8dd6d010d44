#include "scheduler/nodes/devices.h"

static void insert_in_order(struct device_alloc *shares, uint32_t count, struct device_alloc share)
{
    for (; count > 0 && shares[count - 1].device > share.device; count--)
        shares[count] = shares[count - 1];
    shares[count] = share;
}

// Lower is better. Where devices are shared, an idle one comes first. Then comes one that stays
// within one whole, the tightest of those; and then the one that is booked least.
static int64_t crowding(const struct node_avail *ranking, int32_t device, int64_t taken,
                        int32_t piece)
{
    int64_t booked = ranking->bookable - ranking->shares[device] + taken * piece;
    if (booked == 0 && ranking->is_idle_first)
        return INT64_MIN;
    // A reservation may rank a device that has no room yet; it is then the tightest of all.
    return booked + piece <= WHOLE || ranking->bookable == WHOLE ? -booked : WHOLE + booked;
}

static uint32_t choose_unevenly(const struct shape *shape, int64_t tasks,
                                const struct node_avail *room, const struct node_avail *ranking,
                                struct device_alloc *shares)
{
    int32_t piece = shape_piece(shape);
    int32_t taken[CLUSTER_MAX_GPUS_PER_NODE];
    memset(taken, 0, (size_t)room->gpu_count * sizeof *taken);
    for (int64_t pieces = tasks * (shape->gpus / piece); pieces > 0; pieces--) {
        int32_t best = 0;
        int64_t lowest = INT64_MAX;
        for (int32_t device = 0; device < room->gpu_count; device++) {
            int64_t rank = crowding(ranking, device, taken[device], piece);
            if (rank < lowest &&
                taken[device] < min_i64(avail_pieces(room, shape, device), tasks)) {
                best = device;
                lowest = rank;
            }
        }
        taken[best]++;
    }
    uint32_t count = 0;
    for (int32_t device = 0; device < room->gpu_count; device++)
        if (taken[device] > 0)
            shares[count++] = (struct device_alloc){device, taken[device] * piece};
    return count;
}

uint32_t devices_choose(const struct shape *shape, int64_t tasks, const struct node_avail *room,
                        const struct node_avail *ranking, struct device_alloc *shares)
{
    const struct layout *layout = shape_layout(shape);
    for (int32_t device = 0; layout->takes_node && device < room->gpu_count; device++)
        shares[device] = (struct device_alloc){device, WHOLE};
    if (layout->takes_node || !shape->gpus)
        return layout->takes_node ? (uint32_t)room->gpu_count : 0;
    tasks = layout->gpus_are_per_node ? 1 : tasks;
    if (!room->is_plain)
        return choose_unevenly(shape, tasks, room, ranking, shares);
    int32_t piece = shape_piece(shape);
    int64_t pieces = tasks * (shape->gpus / piece);
    uint32_t count = 0;
    // All the idle ones, as when a reservation waits for them, leave nothing to choose.
    if (piece == WHOLE && pieces == room->idle_gpus) {
        for (int32_t device = 0; count < pieces; device++) {
            shares[count] = (struct device_alloc){device, WHOLE};
            count += room->shares[device] == WHOLE;
        }
        return count;
    }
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
            int32_t taken = (int32_t)min_i64(pieces, room->shares[device] / piece);
            insert_in_order(shares, count++, (struct device_alloc){device, taken * piece});
            pieces -= taken;
        }
        done = rank;
    }
    return count;
}
