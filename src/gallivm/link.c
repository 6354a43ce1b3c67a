/* Lays out an ELF object's code and read-only data as one image, code first, and resolves the references between them.
 *
 * Only relocations that are relative to the instruction or its page are known, so the image runs at any page. Anything
 * else refuses the function: an undefined symbol, which is a library call that LLVM made up, or writable data. The
 * object comes straight from LLVM, so its structure is trusted. */
#include "gallivm/link.h"
#include <elf.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_SECTIONS = 64 };
#define NOT_PLACED UINT64_MAX

struct linker {
    const uint8_t *object;
    uint32_t section_count;
    Elf64_Shdr sections[MAX_SECTIONS];
    uint64_t places[MAX_SECTIONS]; /* In the image. */
    struct gallivm_output *output;
};

bool gallivm_fail(struct gallivm_output *output, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(output->message, sizeof(output->message), format, arguments);
    va_end(arguments);
    return false;
}

static void set_bits(uint8_t *at, uint32_t first_bit, uint32_t bit_count, uint64_t value)
{
    uint32_t word, mask = (uint32_t)((UINT64_C(1) << bit_count) - 1) << first_bit;
    memcpy(&word, at, sizeof(word));
    word = (word & ~mask) | ((uint32_t)value << first_bit & mask);
    memcpy(at, &word, sizeof(word));
}

static bool fill_in(uint8_t *image, uint32_t type, uint64_t place, uint64_t target)
{
    uint8_t *at = image + place;
    switch (type) {
#ifdef __x86_64__
    case R_X86_64_PC32:
    case R_X86_64_PLT32: set_bits(at, 0, 32, target - place); return true;
#else
    case R_AARCH64_PREL32: set_bits(at, 0, 32, target - place); return true;
    case R_AARCH64_ADR_PREL_PG_HI21:
        set_bits(at, 29, 2, (target >> 12) - (place >> 12));
        set_bits(at, 5, 19, ((target >> 12) - (place >> 12)) >> 2);
        return true;
    case R_AARCH64_ADD_ABS_LO12_NC:
    case R_AARCH64_LDST8_ABS_LO12_NC: set_bits(at, 10, 12, target & 0xfff); return true;
    case R_AARCH64_LDST16_ABS_LO12_NC: set_bits(at, 10, 12, (target & 0xfff) >> 1); return true;
    case R_AARCH64_LDST32_ABS_LO12_NC: set_bits(at, 10, 12, (target & 0xfff) >> 2); return true;
    case R_AARCH64_LDST64_ABS_LO12_NC: set_bits(at, 10, 12, (target & 0xfff) >> 3); return true;
    case R_AARCH64_LDST128_ABS_LO12_NC: set_bits(at, 10, 12, (target & 0xfff) >> 4); return true;
#endif
    default: return false;
    }
}

static bool relocate(const struct linker *linker, const Elf64_Shdr *relocations)
{
    const Elf64_Shdr *symbols = &linker->sections[relocations->sh_link];
    const char *names = (const char *)linker->object + linker->sections[symbols->sh_link].sh_offset;
    for (size_t offset = 0; offset < relocations->sh_size; offset += sizeof(Elf64_Rela)) {
        Elf64_Rela relocation;
        Elf64_Sym symbol;
        memcpy(&relocation, linker->object + relocations->sh_offset + offset, sizeof(relocation));
        memcpy(&symbol, linker->object + symbols->sh_offset + ELF64_R_SYM(relocation.r_info) * sizeof(symbol),
               sizeof(symbol));
        if (symbol.st_shndx >= linker->section_count || linker->places[symbol.st_shndx] == NOT_PLACED)
            return gallivm_fail(linker->output, "the code needs the symbol '%s'", names + symbol.st_name);

        uint32_t type = ELF64_R_TYPE(relocation.r_info);
        uint64_t target = linker->places[symbol.st_shndx] + symbol.st_value + (uint64_t)relocation.r_addend;
        if (!fill_in(linker->output->bytes, type, linker->places[relocations->sh_info] + relocation.r_offset, target))
            return gallivm_fail(linker->output, "the code has a relocation of type %u", type);
    }
    return true;
}

/* Returns the image's size. */
static uint64_t place_sections(struct linker *linker)
{
    static const uint64_t kinds[] = {SHF_ALLOC | SHF_EXECINSTR, SHF_ALLOC};
    uint64_t size_bytes = GALLIVM_ENTRY_OFFSET;
    for (uint32_t i = 0; i < linker->section_count; i++)
        linker->places[i] = NOT_PLACED;
    for (uint32_t kind = 0; kind < ARRAY_COUNT(kinds); kind++) {
        for (uint32_t i = 0; i < linker->section_count; i++) {
            const Elf64_Shdr *section = &linker->sections[i];
            if (section->sh_type != SHT_PROGBITS ||
                (section->sh_flags & (SHF_ALLOC | SHF_EXECINSTR | SHF_WRITE)) != kinds[kind])
                continue;
            linker->places[i] = util_align(size_bytes, MAX(section->sh_addralign, 1));
            size_bytes = linker->places[i] + section->sh_size;
        }
    }
    return size_bytes;
}

bool gallivm_link(const uint8_t *object, struct gallivm_output *output)
{
    Elf64_Ehdr header;
    memcpy(&header, object, sizeof(header));
    if (header.e_shnum > MAX_SECTIONS)
        return gallivm_fail(output, "the object has %u sections", header.e_shnum);
    struct linker linker = {.object = object, .section_count = header.e_shnum, .output = output};
    memcpy(linker.sections, object + header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));

    output->size_bytes = place_sections(&linker);
    output->bytes = calloc(output->size_bytes + 1, 1);
    if (!output->bytes)
        return gallivm_fail(output, "no memory for the code");
    for (uint32_t i = 0; i < linker.section_count; i++) {
        if (linker.places[i] != NOT_PLACED)
            memcpy(output->bytes + linker.places[i], object + linker.sections[i].sh_offset, linker.sections[i].sh_size);
    }
    for (uint32_t i = 0; i < linker.section_count; i++) {
        const Elf64_Shdr *section = &linker.sections[i];
        if (section->sh_type == SHT_RELA && linker.places[section->sh_info] != NOT_PLACED &&
            !relocate(&linker, section)) {
            free(output->bytes);
            output->bytes = NULL;
            return false;
        }
    }
    return true;
}
