/* What generated commands are read by: the layout of a sequence's tokens, and the shaders that a sequence may bind. */
#pragma once
#include "compiler/stage.h"

enum exec_token_kind {
    EXEC_TOKEN_SHADERS,       /* Indices into the execution set. */
    EXEC_TOKEN_PUSH,          /* Push constants, for the offset in `target`. */
    EXEC_TOKEN_PUSH_INDEX,    /* Nothing: the sequence's index is pushed there. */
    EXEC_TOKEN_INDEX_BUFFER,  /* VkBindIndexBufferIndirectCommandEXT */
    EXEC_TOKEN_VERTEX_BUFFER, /* VkBindVertexBufferIndirectCommandEXT, for the binding in `target`. */
    EXEC_TOKEN_DRAW,          /* The arguments of an indirect draw. */
    EXEC_TOKEN_DRAW_MANY,     /* VkDrawIndirectCountIndirectCommandEXT */
    EXEC_TOKEN_DISPATCH,      /* VkDispatchIndirectCommand */
    EXEC_TOKEN_TRACE_RAYS,    /* VkTraceRaysIndirectCommand2KHR */
};

struct exec_token {
    enum exec_token_kind kind;
    uint32_t offset_bytes, size_bytes; /* Of its data in a sequence. */
    uint32_t target;                   /* Within its limit. */
    bool indexed, of_meshes, is_dxgi;
};

struct exec_token_layout {
    enum shader_bind_point bind_point;
    uint32_t stride_bytes;
    uint64_t used_bytes; /* Up to the end of the last token's data. */
    uint32_t token_count;
    const struct exec_token *tokens;
};

struct exec_execution_set {
    uint32_t slot_count;
    struct exec_cmd_bind_shaders *slots; /* One that was never written has no stages. */
};
