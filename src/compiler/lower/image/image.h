/* Image instructions: sampling, gathers, fetches, storage images, texel buffers, input attachments and queries.
 *
 * What such an instruction does depends on its descriptors, which are unknown when a shader is parsed. So the front
 * end calls lower_image(), which leaves an `image` instruction, and lower_images() later replaces each by the code for
 * the keys that are known by then, or by a call to a routine for the key that it meets. Both come from one builder,
 * and give the same bits. No coordinate, level or offset leads outside the image, and a null descriptor reads zero. */
#pragma once
#include "abi/descriptor.h"
#include "compiler/lower/recipe.h"

enum lower_image_op {
    LOWER_IMAGE_SAMPLE,        /* 4 results; with `dref`, one. */
    LOWER_IMAGE_GATHER,        /* 4 results. */
    LOWER_IMAGE_READ,          /* 4 results. OpImageFetch and OpImageRead. */
    LOWER_IMAGE_WRITE,         /* None. */
    LOWER_IMAGE_ADDRESS,       /* For lower_image_texel_pointer(). */
    LOWER_IMAGE_QUERY_SIZE,    /* An extent for each dimension (two for a cube), then the layers if arrayed. */
    LOWER_IMAGE_QUERY_LEVELS,  /* 1 result. */
    LOWER_IMAGE_QUERY_SAMPLES, /* 1 result. */
    LOWER_IMAGE_QUERY_LOD,     /* 2 results. */
};

enum lower_image_dim {
    LOWER_IMAGE_1D,
    LOWER_IMAGE_2D,
    LOWER_IMAGE_3D,
    LOWER_IMAGE_CUBE,
    LOWER_IMAGE_BUFFER,
    LOWER_IMAGE_SUBPASS, /* lower_image() adds the fragment's position and layer to the coordinates. */
};

/* One instruction, much as SPIR-V has it. Operands have 32 bits, as U32 or F32 alike: their meaning says which they
 * are. Those that the instruction lacks are NULL, and surplus coordinates are ignored. */
struct lower_image_request {
    enum lower_image_op op;
    enum lower_image_dim dim;
    bool arrayed;
    bool projective; /* The divisor follows the coordinates. */
    bool coherent;   /* Other threads may access the texel meanwhile. */
    bool residency;  /* A result is not a colour, but zero if the texels that it would come from all have memory. */
    uint32_t gather_component;

    /* U64: the addresses of a struct abi_image_descriptor (or abi_texel_buffer_descriptor) and of a struct
     * abi_sampler_descriptor. Zero where the descriptor is outside its set. They may differ between lanes. */
    struct ir_value *image, *sampler;

    struct ir_value *coords[4]; /* The layer follows the last dimension. */
    struct ir_value *dref, *bias, *min_lod, *sample;
    /* A sample or a QUERY_LOD with neither `lod` nor gradients takes derivatives across the quad. */
    struct ir_value *lod, *ddx[3], *ddy[3];
    struct ir_value *offset[3];
    struct ir_value *gather_offsets[4][2]; /* ConstOffsets. */
    struct ir_value *texel[4];             /* What a write stores. */
    struct ir_value *mask;                 /* BOOL: the lanes that may write, such as those that are no helpers. */
};

/* The results are U32: the bits of a float, or an integer extended as its format says. */
void lower_image(struct ir_builder *b, const struct lower_image_request *request, struct ir_value *results[4]);

/* OpImageTexelPointer: base, offset and limit, for ir_atomic(). Out of bounds, the limit is zero. Ignores `op`. */
struct ir_address lower_image_texel_pointer(struct ir_builder *b, const struct lower_image_request *request);

/* The keys of a site's descriptors. */
UTIL_BYTES_BEGIN
struct lower_image_key {
    struct abi_image_key image;
    struct abi_sampler_key sampler;
    uint32_t unused;
};
UTIL_BYTES_END

/* The key at a site that names its descriptors by constants. Returns false for any other site. */
bool lower_image_site_key(const struct shader_site *site, const struct abi_resources *resources,
                          struct lower_image_key *key);
/* The address in the site's image descriptor; zero if it is null or not known before the shader runs. */
uint64_t lower_image_site_address(const struct shader_site *site, const struct abi_resources *resources);

enum { LOWER_IMAGE_MAX_INLINED_KEYS = 4 };

/* What is known of one site. Plain bytes; zero is nothing. */
UTIL_BYTES_BEGIN
struct lower_image_site_keys {
    struct lower_image_key keys[LOWER_IMAGE_MAX_INLINED_KEYS];
    uint32_t count;
    uint32_t certain; /* The site's key is one of these, as lower_image_site_key() has found. */
};

/* Adds to each site's count about how many instructions its operations take, inlined for one key. */
void lower_image_guess_sizes(const struct ir_function *fn, uint32_t site_count, uint32_t *instr_counts);
UTIL_BYTES_END

/* A copy of `fn`, in its arena, without `image` instructions. `keys` has an entry for each site, or is NULL. */
struct ir_function *lower_images(const struct ir_function *fn, const struct shader *shader,
                                 const struct lower_image_site_keys *keys);

/* For keys that are not inlined, code calls ABI_SERVICE_IMAGE with a frame and the site's index. The service runs the
 * routine that this recipe builds for the frame's key, on the same lanes and with the frame as its arguments. */
extern const struct lower_recipe lower_image_recipe;

UTIL_BYTES_BEGIN
struct lower_image_routine_key {
    struct lower_image_key descriptors;
    uint64_t form; /* The operation, and which operands it has. */
};
UTIL_BYTES_END

/* How a frame starts. Operands and results follow. */
struct lower_image_frame {
    uint64_t form;
    const struct abi_image_descriptor *image;     /* Never NULL. */
    const struct abi_sampler_descriptor *sampler; /* Never NULL. */
};
