/* The one pass over the whole module.
 *
 * It gives every result id a single definition, and checks that functions consist of blocks with terminators. So the
 * later walk can follow labels and step from one instruction to the next without leaving a function. */
#include "compiler/spirv/module/module.h"
#include "compiler/spirv/dialect.h"

struct position {
    struct spirv_function *function;
    struct spirv_block *block;
};

static void claim_result(struct spirv_parser *p)
{
    bool has_type = false;
    if (!spirv_has_result(p->instr.op, &has_type))
        return;
    uint32_t id = spirv_word(p, has_type ? 2 : 1);
    struct spirv_id *entry = spirv_id(p, id);
    SPIRV_REQUIRE(p, !entry->offset, "id %u is already defined at word %u", id, entry->offset);
    entry->offset = p->instr.offset;
}

static void read_import(struct spirv_parser *p)
{
    static const struct {
        char name[48];
        enum spirv_set set;
    } sets[] = {
        {"GLSL.std.450", SPIRV_SET_GLSL},
        {"SPV_AMD_gcn_shader", SPIRV_SET_AMD_GCN},
        {"SPV_AMD_shader_ballot", SPIRV_SET_AMD_BALLOT},
        {"SPV_AMD_shader_explicit_vertex_parameter", SPIRV_SET_AMD_VERTEX_PARAMETER},
        {"SPV_AMD_shader_trinary_minmax", SPIRV_SET_AMD_TRINARY},
        {"NonSemantic.DebugPrintf", SPIRV_SET_PRINTF},
        {"OpenCL.DebugInfo.100", SPIRV_SET_IGNORED}, /* Some compilers write this one for Vulkan too. */
        {"DebugInfo", SPIRV_SET_IGNORED},
    };
    static const char non_semantic[] = "NonSemantic.", debug_info[] = "NonSemantic.Shader.DebugInfo.";

    const char *name = spirv_string(p, 2, NULL);
    struct spirv_id *entry = spirv_id(p, spirv_word(p, 1));
    entry->kind = SPIRV_ID_SET;
    for (size_t i = 0; i < ARRAY_COUNT(sets); i++) {
        if (strcmp(name, sets[i].name) == 0) {
            entry->set = sets[i].set;
            return;
        }
    }
    SPIRV_REQUIRE(p, strncmp(name, non_semantic, sizeof(non_semantic) - 1) == 0,
                  "the instruction set \"%.64s\" is not supported", name);
    /* Each version of the debug information only adds to those before it. */
    entry->set = strncmp(name, debug_info, sizeof(debug_info) - 1) == 0 ? SPIRV_SET_DEBUG_INFO : SPIRV_SET_IGNORED;
}

static void read_entry_point(struct spirv_parser *p)
{
    const uint32_t model = p->dialect ? p->dialect->model : shader_stages[p->request->stage].model;
    const char *name = spirv_string(p, 3, NULL);
    if (spirv_word(p, 1) == model && strcmp(name, p->request->entry_point) == 0)
        p->entry_offset = p->instr.offset;
}

static void read_memory_model(struct spirv_parser *p)
{
    uint32_t addressing = spirv_word(p, 1);
    SPIRV_REQUIRE(p, addressing == SpvAddressingModelLogical || addressing == SpvAddressingModelPhysicalStorageBuffer64,
                  "addressing model %u is not supported", addressing);
}

static void read_global_variable(struct spirv_parser *p)
{
    struct spirv_variable *variable = spirv_declare_variable(p);
    SPIRV_REQUIRE(p, variable->storage != SpvStorageClassFunction, "a function's variable stands outside it");
    struct spirv_id *entry = spirv_id(p, spirv_word(p, 2));
    entry->kind = SPIRV_ID_GLOBAL;
    p->zeroes_shared |= variable->storage == SpvStorageClassWorkgroup && variable->initializer;
    entry->value.type = spirv_result_type(p);
    UTIL_PUSH(p->arena, &p->global_ids) = spirv_word(p, 2);
}

static bool is_remark(struct spirv_parser *p)
{
    switch (p->instr.op) {
    case SpvOpNop:
    case SpvOpLine:
    case SpvOpNoLine: return true;
    case SpvOpExtInst:
    case SpvOpExtInstWithForwardRefsKHR: {
        const enum spirv_set set = spirv_id_of_kind(p, 3, SPIRV_ID_SET)->set;
        return set == SPIRV_SET_IGNORED || set == SPIRV_SET_DEBUG_INFO;
    }
    default: return false;
    }
}

static void read_global(struct spirv_parser *p)
{
    switch (p->instr.op) {
    case SpvOpSource:
    case SpvOpSourceContinued:
    case SpvOpSourceExtension:
    case SpvOpMemberName:
    case SpvOpModuleProcessed:
    case SpvOpExtension: break; /* What an extension adds is accepted or refused by its capability. */
    case SpvOpString:
    case SpvOpName: spirv_id(p, spirv_word(p, 1))->name = spirv_string(p, 2, NULL); break;
    case SpvOpCapability: spirv_read_capability(p); break;
    case SpvOpExtInstImport: read_import(p); break;
    case SpvOpMemoryModel: read_memory_model(p); break;
    case SpvOpEntryPoint: read_entry_point(p); break;
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId: UTIL_PUSH(p->arena, &p->mode_offsets) = p->instr.offset; break;
    case SpvOpUntypedVariableKHR:
    case SpvOpVariable: read_global_variable(p); break;
    default:
        SPIRV_REQUIRE(p, spirv_read_decoration(p) || spirv_read_type(p) || spirv_read_constant_instr(p),
                      "opcode %u is not supported outside a function", p->instr.op);
    }
}

static void open_function(struct spirv_parser *p, struct position *at)
{
    at->function = UTIL_NEW(p->arena, struct spirv_function, 1);
    at->function->offset = p->instr.offset + p->instr.count;
    struct spirv_id *entry = spirv_id(p, spirv_word(p, 2));
    entry->kind = SPIRV_ID_FUNCTION;
    entry->function = at->function;
}

static void read_between_blocks(struct spirv_parser *p, struct position *at)
{
    if (p->instr.op == SpvOpFunctionEnd) {
        at->function = NULL;
    } else if (p->instr.op == SpvOpLabel) {
        at->block = UTIL_NEW(p->arena, struct spirv_block, 1);
        at->block->function = at->function;
        at->block->id = spirv_word(p, 1);
        at->block->offset = p->instr.offset + p->instr.count;
        struct spirv_id *entry = spirv_id(p, at->block->id);
        entry->kind = SPIRV_ID_BLOCK;
        entry->block = at->block;
        if (!at->function->entry)
            at->function->entry = at->block;
    } else {
        SPIRV_REQUIRE(p, p->instr.op == SpvOpFunctionParameter && !at->function->entry, "it stands outside a block");
    }
}

static void read_in_block(struct spirv_parser *p, struct position *at)
{
    switch (p->instr.op) {
    case SpvOpLabel:
    case SpvOpFunction:
    case SpvOpFunctionEnd: spirv_fail(p, "the block before it has no terminator");
    case SpvOpLoopMerge:
    case SpvOpSelectionMerge: at->block->merge_offset = p->instr.offset; break;
    case SpvOpReturn:
    case SpvOpReturnValue: at->function->return_count++; __attribute__((fallthrough));
    case SpvOpBranch:
    case SpvOpBranchConditional:
    case SpvOpSwitch:
    case SpvOpKill:
    case SpvOpTerminateInvocation:
    case SpvOpEmitMeshTasksEXT:
    case SpvOpIgnoreIntersectionKHR:
    case SpvOpTerminateRayKHR:
    case SpvOpUnreachable:
        at->block->end_offset = p->instr.offset;
        at->block = NULL;
        break;
    default: break;
    }
}

void spirv_read_module(struct spirv_parser *p)
{
    struct position at = {0};
    for (uint32_t offset = p->instr.offset + p->instr.count; offset < p->word_count; offset += p->instr.count) {
        p->instr = spirv_instr_at(p, offset);
        claim_result(p);
        if (is_remark(p))
            continue;
        if (at.function && !p->dialect)
            spirv_survey(p);
        if (at.block)
            read_in_block(p, &at);
        else if (at.function)
            read_between_blocks(p, &at);
        else if (p->instr.op == SpvOpFunction)
            open_function(p, &at);
        else if (!p->dialect || !p->dialect->read_global(p))
            read_global(p);
    }
    SPIRV_REQUIRE(p, !at.function, "the module ends inside a function");
    p->instr.offset = 0;
    SPIRV_REQUIRE(p, p->entry_offset, "the module has no entry point \"%.64s\" for this stage",
                  p->request->entry_point);
}
