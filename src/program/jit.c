/* From a blob to executable memory; see jit.h. A blob's bytes depend on its function alone, so with the module's
 * identity and the target they say everything about the code, and are its key in the disk cache. */
#include "program/jit.h"
#include "program/disk_cache.h"
#include "program/dump.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

/* Gathers are microcode on AMD, and on Intel's processors that were patched against gather data sampling. Intel's
 * unaffected ones, from Alder Lake and Sapphire Rapids on, are those that have the `serialize` instruction. */
static bool has_fast_gathers(void)
{
#ifdef __x86_64__
    enum { SERIALIZE_BIT = 1 << 14 };
    uint32_t a, b, c, d;
    return __get_cpuid(0, &a, &b, &c, &d) && b == signature_INTEL_ebx && __get_cpuid_count(7, 0, &a, &b, &c, &d) &&
           d & SERIALIZE_BIT;
#else
    return false;
#endif
}

struct gallivm_target program_jit_target(void)
{
#ifdef __x86_64__
    uint8_t slice_lanes = util_isa() == UTIL_ISA_AVX512 ? 16 : 8;
#else
    uint8_t slice_lanes = 4;
#endif
    return (struct gallivm_target){.isa = util_isa(), .slice_lanes = slice_lanes, .gathers = has_fast_gathers()};
}

enum program_jit_status program_jit_map(const uint8_t *bytes, size_t size_bytes, struct program_jit_code *code)
{
    char *memory = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return PROGRAM_JIT_REFUSED;
    memcpy(memory, bytes, size_bytes);
    __builtin___clear_cache(memory, memory + size_bytes);
    if (mprotect(memory, size_bytes, PROT_READ | PROT_EXEC)) {
        enum program_jit_status status = errno == ENOMEM ? PROGRAM_JIT_REFUSED : PROGRAM_JIT_UNAVAILABLE;
        munmap(memory, size_bytes);
        return status;
    }
    *code = (struct program_jit_code){(abi_code_fn *)(uintptr_t)(memory + GALLIVM_ENTRY_OFFSET), size_bytes};
    return PROGRAM_JIT_OK;
}

void program_jit_free(struct program_jit_code *code)
{
    if (code->entry)
        munmap((void *)((uintptr_t)code->entry - GALLIVM_ENTRY_OFFSET), code->mapped_bytes);
    *code = (struct program_jit_code){0};
}

/* So that a sandbox without executable memory does not pay for loading LLVM. */
static bool may_map_code(void)
{
    static const uint8_t nothing[GALLIVM_ENTRY_OFFSET + 1];
    struct program_jit_code probe = {0};
    enum program_jit_status status = program_jit_map(nothing, sizeof(nothing), &probe);
    program_jit_free(&probe);
    return status != PROGRAM_JIT_UNAVAILABLE;
}

/* perf looks for this very file. */
static void name_for_perf(const struct program_jit_code *code, const char *name)
{
    if (!util_options()->perf_map)
        return;
    char path[64];
    (void)snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    dprintf(fd, "%" PRIxPTR " %zx scoria_%s\n", (uintptr_t)code->entry, code->mapped_bytes - GALLIVM_ENTRY_OFFSET,
            name);
    close(fd);
}

static void dump(const struct ir_flat *flat, const char *name, enum gallivm_form form, const char *ending)
{
    FILE *file = program_open_dump(name, ending);
    if (!file)
        return;
    struct gallivm_output output;
    bool done = program_jit_generate(flat, program_jit_target(), form, NULL, &output) == PROGRAM_JIT_OK;
    (void)fputs(done ? (const char *)output.bytes : output.message, file);
    (void)fclose(file);
    free(output.bytes);
}

static bool make_key(const struct ir_flat *flat, struct util_digest *key)
{
    struct util_digest parts[3] = {util_digest(flat, flat->size_bytes)};
    struct gallivm_target target = program_jit_target();
    parts[1] = util_digest(&target, sizeof(target));
    if (target.isa == UTIL_ISA_BASELINE || !program_jit_module_identity(&parts[2]))
        return false;
    *key = util_digest(parts, sizeof(parts));
    return true;
}

bool program_jit_find(const struct ir_flat *flat, const char *name, struct program_jit_code *code)
{
    struct util_digest key;
    size_t size_bytes = 0;
    uint8_t *bytes = make_key(flat, &key) ? program_disk_cache_load(util_options(), key, &size_bytes) : NULL;
    bool found = bytes && program_jit_map(bytes, size_bytes, code) == PROGRAM_JIT_OK;
    free(bytes);
    if (found)
        name_for_perf(code, name);
    return found;
}

enum program_jit_status program_jit_compile(const struct ir_flat *flat, const char *name, const atomic_bool *abandon,
                                            struct program_jit_code *code, char *message, size_t message_bytes)
{
    if (util_isa() == UTIL_ISA_BASELINE || !may_map_code()) {
        (void)snprintf(message, message_bytes, "%s",
                       util_isa() == UTIL_ISA_BASELINE ? "the baseline instruction set has no compiled code"
                                                       : "the system refuses executable memory");
        return PROGRAM_JIT_UNAVAILABLE;
    }
    dump(flat, name, GALLIVM_LLVM_IR, "ll");
    dump(flat, name, GALLIVM_ASSEMBLY, "s");
    if (program_jit_find(flat, name, code))
        return PROGRAM_JIT_OK;

    struct gallivm_output output;
    enum program_jit_status status = program_jit_generate(flat, program_jit_target(), GALLIVM_CODE, abandon, &output);
    if (status != PROGRAM_JIT_OK) {
        (void)snprintf(message, message_bytes, "%s", output.message);
        return status;
    }
    struct util_digest key;
    if (make_key(flat, &key))
        program_disk_cache_store(util_options(), key, output.bytes, output.size_bytes);
    status = program_jit_map(output.bytes, output.size_bytes, code);
    free(output.bytes);
    if (status == PROGRAM_JIT_OK)
        name_for_perf(code, name);
    else
        (void)snprintf(message, message_bytes, "no executable memory for the code");
    return status;
}
