/* Workgroup memory. Space is given on first use. The stage zeroes it all, which is the only initializer allowed. */
#include "abi/mesh.h"
#include "compiler/spirv/checks/checks.h"

uint32_t spirv_take_shared(struct spirv_parser *p, uint32_t size_bytes, uint32_t alignment_bytes)
{
    uint32_t *used_bytes = &p->shader->info.workgroup.shared_bytes;
    const uint32_t offset = (uint32_t)util_align(*used_bytes, alignment_bytes);
    *used_bytes = offset + size_bytes;
    return offset;
}

static bool is_aliased_block(const struct spirv_variable *variable)
{
    return variable->storage == SpvStorageClassWorkgroup && variable->type->flags & SPIRV_BLOCK &&
           variable->decorations.flags & SPIRV_ALIASED;
}

/* Those all start at the same byte, in memory as large as the largest that the entry point lists. */
static struct spirv_variable *shared_blocks(struct spirv_parser *p, struct spirv_variable *variable)
{
    if (p->shared_blocks)
        return p->shared_blocks;
    const struct spirv_instr current = p->instr;
    struct spirv_variable *largest = variable;
    uint32_t first = 0;
    p->instr = spirv_instr_at(p, p->entry_offset);
    spirv_string(p, 3, &first);
    for (uint32_t i = first; i < p->instr.count; i++) {
        struct spirv_variable *other = spirv_id(p, spirv_word(p, i))->variable;
        if (other && is_aliased_block(other) && other->type->size_bytes > largest->type->size_bytes)
            largest = other;
    }
    p->instr = current;
    return p->shared_blocks = largest;
}

struct spirv_pointer spirv_shared_pointer(struct spirv_parser *p, struct spirv_variable *variable)
{
    enum { CACHE_LINE_BYTES = 64 };
    struct ir_builder *b = &p->b;
    SPIRV_REQUIRE(p, spirv_stage_has(p, SHADER_HAS_WORKGROUP), "a %s shader has no workgroup memory",
                  shader_stages[p->shader->info.stage].name);
    const bool is_block = is_aliased_block(variable);
    struct spirv_variable *home = is_block ? shared_blocks(p, variable) : variable;
    const uint32_t size_bytes = home->type->size_bytes;
    if (!home->has_shared_offset) {
        SPIRV_REQUIRE(p, size_bytes <= ABI_SHARED_MEMORY_BYTES - p->declared_shared_bytes,
                      "the shader passes the limit on workgroup memory, %u bytes", ABI_SHARED_MEMORY_BYTES);
        p->declared_shared_bytes += size_bytes;
        home->has_shared_offset = true;
        home->shared_offset_bytes = spirv_take_shared(
            p, size_bytes + (p->request->checks ? spirv_shared_history_bytes(size_bytes) : 0),
            size_bytes >= CACHE_LINE_BYTES || is_block ? CACHE_LINE_BYTES : home->type->alignment_bytes);
    }
    struct ir_value *base = ir_iadd_imm(b, shader_input(b, SHADER_SLOT_SHARED_MEMORY, NULL), home->shared_offset_bytes);
    return (struct spirv_pointer){
        SPIRV_SPACE_MEMORY,
        variable->type,
        variable,
        {base, .limit = ir_u32(b, size_bytes), .flags = IR_OWNED | IR_READABLE | IR_OFTEN_NEAR},
        .qualifiers = is_block ? SPIRV_ALIASED : 0,
        .is_shared = true};
}

/* A task's meshes may run on several threads, but they only read it. */
struct spirv_pointer spirv_task_payload_pointer(struct spirv_parser *p, struct spirv_variable *variable)
{
    struct shader_info *info = &p->shader->info;
    const uint32_t size_bytes = variable->type->size_bytes;
    SPIRV_REQUIRE(p, info->stage == SHADER_TASK || info->stage == SHADER_MESH, "a %s shader has no task payload",
                  shader_stages[info->stage].name);
    SPIRV_REQUIRE(p, size_bytes <= ABI_MAX_TASK_PAYLOAD_BYTES, "the task payload passes the limit of %u bytes",
                  ABI_MAX_TASK_PAYLOAD_BYTES);
    info->workgroup.payload_bytes = MAX(info->workgroup.payload_bytes, size_bytes);

    const struct ir_address address = {shader_input(&p->b, SHADER_SLOT_PAYLOAD, NULL),
                                       .limit = ir_u32(&p->b, size_bytes), .flags = IR_OWNED | IR_READABLE};
    return (struct spirv_pointer){SPIRV_SPACE_MEMORY, variable->type, variable, address,
                                  .is_read_only = info->stage == SHADER_MESH};
}
