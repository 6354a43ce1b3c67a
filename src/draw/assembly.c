/* Assembles a range of primitives in three steps: list the elements that it needs, give each distinct index among them
 * one vertex, and pick each primitive's corners from that list. A list topology needs no third step.
 *
 * Corners keep the winding of the specification's figures, and are rotated so that the provoking vertex comes first,
 * or last if that is the mode. */
#include "draw/assembly.h"
#include "draw/indices.h"

struct draw_topology draw_topology(const struct state_assembly *assembly, bool provoking_last, bool keeps_adjacency)
{
    static const struct {
        uint8_t size, step, own_corners;
    } shapes[] = {
        [VK_PRIMITIVE_TOPOLOGY_POINT_LIST] = {1, 1, 1},
        [VK_PRIMITIVE_TOPOLOGY_LINE_LIST] = {2, 2, 2},
        [VK_PRIMITIVE_TOPOLOGY_LINE_STRIP] = {2, 1, 2},
        [VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST] = {3, 3, 3},
        [VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP] = {3, 1, 3},
        [VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN] = {3, 1, 3},
        [VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY] = {4, 4, 2},
        [VK_PRIMITIVE_TOPOLOGY_LINE_STRIP_WITH_ADJACENCY] = {4, 1, 2},
        [VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY] = {6, 6, 3},
        [VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY] = {6, 2, 3},
    };
    struct draw_topology topology = {
        .topology = assembly->topology,
        .restarts = assembly->primitive_restart,
        .provoking_last = provoking_last,
    };
    if ((size_t)assembly->topology >= ARRAY_COUNT(shapes)) {
        topology.size = CLAMP(assembly->patch_control_points, 1, ABI_MAX_PATCH_VERTICES);
        topology.step = topology.corner_count = topology.size;
    } else {
        topology.size = shapes[assembly->topology].size;
        topology.step = shapes[assembly->topology].step;
        topology.corner_count = keeps_adjacency ? topology.size : shapes[assembly->topology].own_corners;
    }
    return topology;
}

static uint32_t primitives_in(const struct draw_topology *topology, uint32_t element_count)
{
    return element_count < topology->size ? 0 : (element_count - topology->size) / topology->step + 1;
}

/* Counts the runs between restarts, and lists them unless `runs` is NULL. */
static void scan_runs(struct draw_elements *elements, const struct draw_topology *topology, uint32_t element_count,
                      struct draw_run *runs)
{
    const struct draw_index_functions *functions = UTIL_ISA_PICK(draw_index_functions);
    elements->run_count = elements->primitive_count = elements->vertex_count = 0;
    for (uint64_t first = 0; first < element_count;) {
        uint32_t end = functions->find_restart(elements, (uint32_t)first);
        if (end >= elements->readable_count)
            end = element_count;
        const uint32_t primitive_count = primitives_in(topology, end - (uint32_t)first);
        if (primitive_count && runs)
            runs[elements->run_count] = (struct draw_run){(uint32_t)first, elements->primitive_count};
        elements->run_count += primitive_count != 0;
        elements->primitive_count += primitive_count;
        elements->vertex_count += end - (uint32_t)first;
        first = (uint64_t)end + 1;
    }
}

bool draw_find_elements(struct draw_elements *elements, struct util_arena *arena, const struct draw_topology *topology,
                        const struct draw_call *call)
{
    static const struct draw_run whole_draw = {0};
    *elements = (struct draw_elements){
        .index_bytes = call->index_bytes,
        .vertex_offset = call->index_bytes ? (uint32_t)call->vertex_offset : call->first,
        .runs = &whole_draw,
        .run_count = 1,
        .primitive_count = primitives_in(topology, call->count),
        .vertex_count = call->count,
    };
    if (!call->index_bytes)
        return true;

    const uint64_t bound_count = call->indices.size_bytes / call->index_bytes;
    if (call->first < bound_count) {
        elements->indices = call->indices.data + (uint64_t)call->first * call->index_bytes;
        elements->readable_count = (uint32_t)MIN(bound_count - call->first, call->count);
    }
    if (!topology->restarts)
        return true;

    scan_runs(elements, topology, call->count, NULL);
    if (elements->vertex_count == call->count)
        return true;
    struct draw_run *runs = UTIL_NEW(arena, struct draw_run, elements->run_count);
    if (!runs)
        return false;
    scan_runs(elements, topology, call->count, runs);
    elements->runs = runs;
    return true;
}

/* Consecutive primitives of one run, and the elements that they use. All are counted from the run's start. */
struct stretch {
    uint32_t first_primitive, end_primitive, run_primitive_count;
    uint32_t first_element, end_element;
    uint32_t run_start; /* In the draw. */
};

static uint32_t find_run(const struct draw_elements *elements, uint32_t primitive)
{
    uint32_t low = 0, high = elements->run_count;
    while (high - low > 1) {
        const uint32_t middle = low + (high - low) / 2;
        *(elements->runs[middle].first_primitive <= primitive ? &low : &high) = middle;
    }
    return low;
}

static struct stretch stretch_of(const struct draw_topology *topology, const struct draw_elements *elements,
                                 uint32_t run_index, struct draw_range range)
{
    const struct draw_run *run = &elements->runs[run_index];
    const uint32_t run_end = run_index + 1 < elements->run_count ? run[1].first_primitive : elements->primitive_count;
    struct stretch stretch = {
        .first_primitive = MAX(range.first, run->first_primitive) - run->first_primitive,
        .end_primitive = MIN(range.first + range.count, run_end) - run->first_primitive,
        .run_primitive_count = run_end - run->first_primitive,
        .run_start = run->first_element,
    };
    stretch.first_element = stretch.first_primitive * topology->step;
    stretch.end_element = (stretch.end_primitive - 1) * topology->step + topology->size;
    if (topology->topology == VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN) {
        stretch.first_element++; /* The hub is listed apart. */
    } else if (topology->topology == VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY) {
        stretch.first_element -= stretch.first_primitive ? 2 : 0;
        stretch.end_element += stretch.end_primitive < stretch.run_primitive_count;
    }
    return stretch;
}

/* The elements of primitive i of a run, adjacent ones included. */
static ALWAYS_INLINE void primitive_elements(const struct draw_topology *topology, uint32_t i, bool last_in_run,
                                             uint32_t *at)
{
    bool rotates = false;
    switch (topology->topology) {
    case VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP:
        at[0] = i;
        at[1] = i + 1 + i % 2;
        at[2] = i + 2 - i % 2;
        rotates = i % 2;
        break;
    case VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN:
        at[0] = i + 1;
        at[1] = i + 2;
        at[2] = 0;
        rotates = true;
        break;
    case VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY:
        at[0] = 2 * i;
        at[i % 2 ? 5 : 1] = i ? 2 * i - 2 : 1;
        at[i % 2 ? 4 : 2] = 2 * i + 2;
        at[3] = 2 * i + 6 - last_in_run;
        at[i % 2 ? 2 : 4] = 2 * i + 4;
        at[i % 2 ? 1 : 5] = 2 * i + 3;
        rotates = i % 2;
        break;
    default:
        for (uint32_t corner = 0; corner < topology->size; corner++)
            at[corner] = i * topology->step + corner;
    }

    if (rotates && topology->provoking_last) {
        const uint32_t shift = topology->size / 3, kept = topology->size - shift;
        const uint32_t tail[2] = {at[kept], at[topology->size - 1]};
        memmove(at + shift, at, kept * sizeof(*at));
        memcpy(at, tail, shift * sizeof(*at));
    }
}

/* `listed` has the vertices of the stretch's elements, after that of a fan's hub. Returns where they end. */
static ALWAYS_INLINE const uint16_t *pick_corners(struct draw_primitives *primitives,
                                                  const struct draw_topology *topology, const struct stretch *stretch,
                                                  const uint16_t *listed)
{
    const bool fan = topology->topology == VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN;
    const bool drops_adjacent = topology->corner_count != topology->size;
    const uint32_t first_kept = drops_adjacent && topology->size == 4;
    const uint32_t kept_step = drops_adjacent && topology->size == 6 ? 2 : 1;

    uint16_t *corners = primitives->corners + (size_t)primitives->count * topology->corner_count;
    for (uint32_t i = stretch->first_primitive; i < stretch->end_primitive; i++) {
        uint32_t at[ABI_MAX_PATCH_VERTICES];
        primitive_elements(topology, i, i + 1 == stretch->run_primitive_count, at);
        for (uint32_t corner = 0; corner < topology->corner_count; corner++) {
            const uint32_t element = at[first_kept + corner * kept_step];
            *corners++ = listed[fan && element == 0 ? 0 : fan + element - stretch->first_element];
        }
        if (primitives->continues)
            primitives->continues[primitives->count] = i != 0;
        primitives->count++;
    }
    return listed + fan + (stretch->end_element - stretch->first_element);
}

/* Triangle strips are common enough to have a copy of the loop that is folded for them. */
static const uint16_t *pick_stretch(struct draw_primitives *primitives, const struct draw_topology *topology,
                                    const struct stretch *stretch, const uint16_t *listed)
{
    static const struct draw_topology strip = {VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP, 3, 1, 3};
    if (topology->topology == strip.topology && !topology->provoking_last)
        return pick_corners(primitives, &strip, stretch, listed);
    return pick_corners(primitives, topology, stretch, listed);
}

/* Appends the other instances to the first. */
static void repeat_instances(struct draw_assembled *assembled, struct draw_range range)
{
    struct draw_primitives *primitives = &assembled->primitives;
    const uint32_t vertex_count = assembled->vertex_count, corner_count = primitives->count * primitives->corner_count;
    for (uint32_t instance = 0; instance < range.instance_count; instance++) {
        for (uint32_t i = 0, first = instance * vertex_count; i < vertex_count; i++) {
            assembled->vertex_indices[first + i] = assembled->vertex_indices[i];
            assembled->instances[first + i] = range.first_instance + instance;
        }
        for (uint32_t i = 0, first = instance * corner_count; i < corner_count; i++)
            primitives->corners[first + i] = (uint16_t)(primitives->corners[i] + instance * vertex_count);
        for (uint32_t i = 0, first = instance * primitives->count; i < primitives->count; i++) {
            primitives->ids[first + i] = primitives->ids[i];
            if (primitives->continues)
                primitives->continues[first + i] = primitives->continues[i];
        }
    }
    assembled->vertex_count *= range.instance_count;
    primitives->count *= range.instance_count;
}

/* Lists the vertex index of each element that the range uses, and returns their number. */
static uint32_t list_elements(uint32_t *listed, const struct draw_topology *topology,
                              const struct draw_elements *elements, uint32_t first_run, uint32_t end_run,
                              struct draw_range range)
{
    const struct draw_index_functions *functions = UTIL_ISA_PICK(draw_index_functions);
    uint32_t count = 0;
    for (uint32_t run = first_run; run < end_run; run++) {
        const struct stretch stretch = stretch_of(topology, elements, run, range);
        if (topology->topology == VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN)
            functions->read(listed + count++, elements, stretch.run_start, 1);
        const uint32_t length = stretch.end_element - stretch.first_element;
        functions->read(listed + count, elements, stretch.run_start + stretch.first_element, length);
        count += length;
    }
    return count;
}

bool draw_assemble(struct draw_assembled *assembled, struct util_arena *arena, const struct draw_topology *topology,
                   const struct draw_elements *elements, struct draw_range range)
{
    const size_t primitive_count = (size_t)range.count * range.instance_count;
    /* A strip with adjacency may look three elements outside the range. */
    const size_t capacity = primitive_count * topology->size + 3 + ABI_LANES;
    const bool listed_in_order = topology->step == topology->size && topology->corner_count == topology->size;
    const bool line_strip = topology->corner_count == 2 && topology->step == 1;

    uint32_t *listed_indices = DRAW_TAKE(arena, uint32_t, capacity);
    uint16_t *listed = DRAW_TAKE(arena, uint16_t, capacity);
    *assembled = (struct draw_assembled){.primitives.corner_count = topology->corner_count};
    struct draw_primitives *primitives = &assembled->primitives;
    assembled->vertex_indices = DRAW_TAKE(arena, uint32_t, capacity);
    assembled->instances = DRAW_TAKE(arena, uint32_t, capacity);
    primitives->corners = listed_in_order ? listed : DRAW_TAKE(arena, uint16_t, capacity);
    primitives->ids = DRAW_TAKE(arena, uint32_t, primitive_count);
    primitives->continues = line_strip ? DRAW_TAKE(arena, bool, primitive_count) : NULL;
    if (!listed_indices || !listed || !assembled->vertex_indices || !assembled->instances || !primitives->corners ||
        !primitives->ids || (line_strip && !primitives->continues))
        return false;

    const uint32_t first_run = find_run(elements, range.first);
    const uint32_t end_run = find_run(elements, range.first + range.count - 1) + 1;
    const uint32_t listed_count = list_elements(listed_indices, topology, elements, first_run, end_run, range);
    const struct draw_index_functions *functions = UTIL_ISA_PICK(draw_index_functions);
    assembled->vertex_count = (elements->index_bytes ? functions->share : functions->keep_apart)(
        assembled->vertex_indices, listed, listed_indices, listed_count);

    if (listed_in_order) {
        primitives->count = range.count;
    } else {
        const uint16_t *next = listed;
        for (uint32_t run = first_run; run < end_run; run++) {
            const struct stretch stretch = stretch_of(topology, elements, run, range);
            next = pick_stretch(primitives, topology, &stretch, next);
        }
    }
    functions->count_up(primitives->ids, range.first, range.count);

    assembled->instances[0] = range.first_instance;
    if (range.instance_count > 1)
        repeat_instances(assembled, range);
    for (uint32_t i = assembled->vertex_count; i % ABI_LANES; i++) {
        assembled->vertex_indices[i] = assembled->vertex_indices[0];
        assembled->instances[i] = range.first_instance;
    }
    return true;
}
