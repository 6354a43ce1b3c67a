/* Linkers put the program headers and the notes at the start of the file, so its first page is all that is read. */
#include "program/code/build_id.h"
#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

enum { HEAD_BYTES = 4096 };

/* The linker defines this at the first byte of the loaded file. */
extern const uint8_t own_head[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));

static bool find_in_notes(const uint8_t *head, uint64_t at, uint64_t end, uint64_t alignment, struct util_digest *id)
{
    for (Elf64_Nhdr note; at + sizeof(note) <= end;) {
        memcpy(&note, head + at, sizeof(note));
        const uint64_t name = at + sizeof(note), value = util_align(name + note.n_namesz, alignment);
        if (value + note.n_descsz > end)
            return false;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
            !memcmp(head + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU))) {
            *id = util_digest(head + value, note.n_descsz);
            return true;
        }
        at = util_align(value + note.n_descsz, alignment);
    }
    return false;
}

static bool find_id(const uint8_t *head, struct util_digest *id)
{
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    memcpy(&header, head, sizeof(header));
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    for (uint64_t i = 0, at = header.e_phoff; i < header.e_phnum && at <= HEAD_BYTES - sizeof(segment); i++) {
        memcpy(&segment, head + at, sizeof(segment));
        at += sizeof(segment);
        if (segment.p_type == PT_NOTE && segment.p_offset < HEAD_BYTES &&
            find_in_notes(head, segment.p_offset, MIN(segment.p_offset + segment.p_filesz, HEAD_BYTES),
                          segment.p_align == 8 ? 8 : 4, id))
            return true;
    }
    return false;
}

bool program_own_build_id(struct util_digest *id)
{
    return find_id(own_head, id);
}

bool program_file_build_id(const char *path, struct util_digest *id)
{
    uint8_t head[HEAD_BYTES];
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const bool is_read = read(fd, head, sizeof(head)) == sizeof(head);
    close(fd);
    return is_read && find_id(head, id);
}
