/* Loads, stores and atomics, in the ways that soa/plan.h chooses: where each lane's memory is, and which may touch it.
 */
#pragma once
#include "direct/select/arith.h"

enum { DIRECT_ADDRESS_ROW, DIRECT_ITEM_ROWS };

struct direct_access {
    struct ir_access ir;
    struct soa_plan plan;
    enum ir_type type; /* Of one item. */
    const struct direct_value *mask, *base, *offset, *limit;
    const struct direct_value *const *values;
};

struct direct_access direct_access_of(const struct direct_selector *s, const struct ir_flat_instr *instr,
                                      const struct direct_value *const *sources);
/* The same for when its guard has failed. */
struct direct_access direct_access_otherwise(struct direct_selector *s, const struct direct_access *access);

/* Where the lanes' memory is: by runs, or in a value that holds offsets from `base`, or whole addresses without one. */
struct direct_pointers {
    struct ir_shape shape;
    struct direct_address runs[SOA_MAX_STARTS];
    const struct direct_value *lanes;
    direct_reg base;
    uint32_t addend;
};

/* `may_start_dead` says that a run's first lane need not be live, and its offset not in range. */
struct direct_pointers direct_run_pointers(struct direct_selector *s, const struct direct_access *access,
                                           bool may_start_dead);
struct direct_pointers direct_lane_pointers(struct direct_selector *s, const struct direct_access *access);
/* The same, with `instead` for the lanes outside `live`. */
struct direct_pointers direct_live_pointers(struct direct_selector *s, const struct direct_access *access,
                                            const struct direct_value *live, struct direct_address instead);
struct direct_address direct_pointer(struct direct_selector *s, const struct direct_pointers *pointers, uint32_t lane);

/* The pointer of SOA_ONCE, or `instead` if no lane is live. */
struct direct_address direct_only_pointer(struct direct_selector *s, const struct direct_access *access,
                                          struct direct_address instead);
/* Goes to the label unless the plan's guard holds, and returns the runs' pointers. */
struct direct_pointers direct_guard(struct direct_selector *s, const struct direct_access *access, uint32_t otherwise);
/* A BOOL: in the mask, and within bounds. */
const struct direct_value *direct_live_lanes(struct direct_selector *s, const struct direct_access *access);

/* Runs what is listed in between for each live lane, lowest first. */
struct direct_lane_loop {
    direct_reg lane, lanes_left;
    uint32_t top, done;
};
struct direct_lane_loop direct_for_each_lane(struct direct_selector *s, const struct direct_value *live);
void direct_next_lane(struct direct_selector *s, const struct direct_lane_loop *loop);
/* In such a loop, once `pointers->lanes` is in DIRECT_ADDRESS_ROW. */
struct direct_address direct_pointer_in_loop(struct direct_selector *s, const struct direct_pointers *pointers,
                                             const struct direct_lane_loop *loop);

/* An instruction that reads the access's memory. */
direct_reg direct_read(struct direct_selector *s, const struct direct_access *access, struct direct_instr instr);
/* One item, to and from a general register. */
direct_reg direct_read_item(struct direct_selector *s, const struct direct_access *access, struct direct_address from);
void direct_write_item(struct direct_selector *s, const struct direct_access *access, struct direct_address to,
                       direct_reg item);
/* Contiguous items, as lanes that take `size_bytes` of a register. */
direct_reg direct_read_items(struct direct_selector *s, const struct direct_access *access, uint32_t size_bytes,
                             struct direct_address from);

/* A load has a result for each item. An atomic whose result is not `used` returns NULL. */
void direct_load(struct direct_selector *s, const struct direct_access *access, struct ir_shape shape,
                 const struct direct_value *results[SOA_MAX_ITEMS]);
void direct_store(struct direct_selector *s, const struct direct_access *access);
const struct direct_value *direct_atomic(struct direct_selector *s, const struct direct_access *access, bool used);
