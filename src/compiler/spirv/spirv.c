/* The front end's entry points: the checks that come before anything is allocated, and the order of the rest. */
#include "compiler/lower/descriptor/descriptor.h"
#include "compiler/spirv/checks/checks.h"
#include "compiler/spirv/dialect.h"
#include "compiler/spirv/flow/flow.h"
#include "compiler/spirv/stage/interface.h"
#include "compiler/spirv/stage/rays.h"

enum { HEADER_VERSION = 1, HEADER_BOUND = 3, HEADER_WORDS = 5, NEWEST_VERSION = 0x10600 };

static bool is_swapped(const uint32_t *words)
{
    return words[0] == __builtin_bswap32(SpvMagicNumber);
}

static uint32_t native_word(const uint32_t *words, size_t index)
{
    return is_swapped(words) ? __builtin_bswap32(words[index]) : words[index];
}

static void check_header(struct spirv_parser *p, const uint32_t *words, size_t size_bytes)
{
    SPIRV_REQUIRE(p, size_bytes % sizeof(uint32_t) == 0 && size_bytes >= HEADER_WORDS * sizeof(uint32_t),
                  "%zu bytes are not a header and a whole number of words", size_bytes);
    SPIRV_REQUIRE(p, native_word(words, 0) == SpvMagicNumber, "word 0 is 0x%08x, not the magic number", words[0]);
    SPIRV_REQUIRE(p, size_bytes <= SPIRV_MAX_MODULE_BYTES, "the module passes the limit on size, %u bytes",
                  SPIRV_MAX_MODULE_BYTES);
    uint32_t version = native_word(words, HEADER_VERSION);
    SPIRV_REQUIRE(p, version >> 16 == 1 && version <= NEWEST_VERSION, "version %u.%u is not between 1.0 and 1.6",
                  version >> 16, version >> 8 & 0xff);
    SPIRV_REQUIRE(p, native_word(words, HEADER_BOUND) <= SPIRV_MAX_ID_BOUND,
                  "the module passes the limit on the id bound, %u", SPIRV_MAX_ID_BOUND);
}

/* After this, a walk from one instruction to the next stays inside the module. */
static void check_framing(struct spirv_parser *p, const uint32_t *words, size_t size_bytes)
{
    check_header(p, words, size_bytes);
    const uint32_t word_count = (uint32_t)(size_bytes / sizeof(uint32_t));
    for (uint32_t offset = HEADER_WORDS; offset < word_count; offset += p->instr.count) {
        uint32_t first = native_word(words, offset);
        p->instr = (struct spirv_instr){(SpvOp)(first & SpvOpCodeMask), offset, first >> SpvWordCountShift, NULL};
        SPIRV_REQUIRE(p, p->instr.count, "its length is zero");
        SPIRV_REQUIRE(p, p->instr.count <= word_count - offset, "it runs past the module's end");
    }
    p->instr.offset = 0;
}

bool spirv_check_module(const uint32_t *words, size_t size_bytes, struct spirv_error *error)
{
    struct spirv_parser parser = {.error = error};
    if (setjmp(parser.on_error))
        return false;
    check_framing(&parser, words, size_bytes);
    return true;
}

void spirv_open_module(struct spirv_parser *p)
{
    const uint32_t *words = p->request->words;
    check_framing(p, words, p->request->size_bytes);
    p->word_count = (uint32_t)(p->request->size_bytes / sizeof(uint32_t));
    p->words = words;
    if (is_swapped(words)) {
        uint32_t *native = UTIL_NEW(p->arena, uint32_t, p->word_count);
        for (uint32_t i = 0; i < p->word_count; i++)
            native[i] = native_word(words, i);
        p->words = native;
    }
    p->id_bound = p->words[HEADER_BOUND];
    p->ids = UTIL_NEW(p->arena, struct spirv_id *, p->id_bound);
    p->instr.count = HEADER_WORDS;
}

static void translate(struct spirv_parser *p)
{
    struct shader *shader = p->shader;
    struct ir_builder *b = &p->b;
    spirv_open_module(p);
    spirv_read_module(p);
    spirv_apply_modes(p);
    spirv_check_workgroup(p);

    if (shader->info.stage == SHADER_FRAGMENT) {
        p->helper = ir_variable_from(b, ir_ine_imm(b, shader_input(b, SHADER_SLOT_HELPER, NULL), 0));
        p->discarded = ir_variable(b, IR_U32);
    }
    spirv_begin_ray_stage(p);
    if (p->request->checks)
        spirv_begin_checks(p);
    spirv_create_globals(p);
    p->instr = spirv_instr_at(p, p->entry_offset);
    spirv_emit_entry(p, spirv_id_of_kind(p, 2, SPIRV_ID_FUNCTION)->function);
    if (shader->info.stage != SHADER_GEOMETRY)
        spirv_flush_outputs(p);
    if (p->may_discard)
        shader_output(b, SHADER_SLOT_DISCARDED, NULL, ir_get(b, p->discarded));
}

struct spirv_parser *spirv_new_parser(struct util_arena *arena, const struct spirv_request *request,
                                      struct spirv_error *error)
{
    struct spirv_parser *p = UTIL_NEW(arena, struct spirv_parser, 1);
    p->arena = arena;
    p->request = request;
    p->error = error;
    p->dialect = request->dialect;
    p->shader = UTIL_NEW(arena, struct shader, 1);
    p->shader->info.stage = (uint8_t)request->stage;
    p->shader->body = ir_function_new(arena);
    p->b = ir_builder_for(p->shader->body);
    return p;
}

struct shader *spirv_to_shader(struct util_arena *arena, const struct spirv_request *request, struct spirv_error *error)
{
    if (request->dialect)
        return request->dialect->to_shader(arena, request, error);
    struct spirv_parser *p = spirv_new_parser(arena, request, error);
    if (setjmp(p->on_error))
        return NULL;
    translate(p);
    lower_descriptors(p->shader, &(struct lower_layout){request->bindings, request->binding_count, request->mappings,
                                                        request->mapping_count});
    shader_finish(p->shader);
    return p->shader;
}

struct util_digest spirv_request_digest(const struct spirv_request *request)
{
    const struct util_digest pieces[] = {
        util_digest(request->words, request->size_bytes),
        util_digest(request->entry_point, strlen(request->entry_point)),
        util_digest(request->specializations, request->specialization_count * sizeof(*request->specializations)),
        util_digest(request->bindings, request->binding_count * sizeof(*request->bindings)),
        util_digest(request->mappings, request->mapping_count * sizeof(*request->mappings)),
        {request->stage, request->checks << 3 | request->has_sparse_buffers << 2 |
                             request->has_no_device_addresses << 1 | request->view_index_is_zero},
        request->dialect ? request->dialect->digest(request->dialect_options) : (struct util_digest){0},
    };
    return util_digest(pieces, sizeof(pieces));
}
