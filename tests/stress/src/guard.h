/* Resources that share an allocation with a buffer on either side, and indices that miss them. */
#pragma once

#include "gpu.h"

enum {
    GUARD_WORD = 0x43480000, /* fills the neighbours; 200.0 as a float */
    STRAY_WORD = 0x5742a7,   /* what the probe shaders write */
    PROBES = 32,
    IN_RANGE_INDEX = 3, /* the index of probe 0; all the others are out of range */
};

typedef struct {
    Buffer before, after;
} Guards;

/* Every word of the memory bound to the buffer starts as `fill`. */
Buffer make_guarded_buffer(Job *job, VkDeviceSize size, uint32_t fill, Guards *guards);
/* A square R32_UINT image for storage and sampling. */
Image make_guarded_image(Job *job, uint32_t side, Guards *guards);
void require_guards_intact(const Guards *guards);

/* Must match Probe in shaders/probe.glsl. */
typedef struct {
    uint32_t index, first, second, done;
} Probe;

/* The index that probe number `probe` tries on an array of `length` elements. */
uint32_t probe_index(uint32_t probe, uint32_t length);
/* Runs a probe shader with the given push constants, and requires every invocation to finish. */
const Probe *run_probes(Job *job, Spirv shader, Resources resources, uint32_t length, const uint32_t args[3]);
