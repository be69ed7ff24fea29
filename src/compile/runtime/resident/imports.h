/* What the program and its libraries could do, judging by the functions that they import. */
#ifndef MUTMAKE_IMPORTS_H
#define MUTMAKE_IMPORTS_H

#include "machine.h"

#include <link.h>

struct imports {
    /* Drop what is in the buffer of standard output, or write ahead of it. */
    int may_drop, may_overtake;
    /* Without a system call, so that the same state can have another future. */
    int may_read_the_clock;
};
#define imports ((struct imports *)ROOM(IMPORTS))

static int is_among(const char *name, const char *names) {
    for (; *names != '\0'; names += length_of(names) + 1) {
        if (starts_with(names, name) && starts_with(name, names)) {
            return 1;
        }
    }
    return 0;
}

static void note_import(const char *name) {
    imports->may_drop |= starts_with(name, "exec") ||
                         is_among(name, "_exit\0_Exit\0quick_exit\0__fpurge\0close\0close_range\0closefrom\0dup2\0dup3\0"
                                        "fexecve\0daemon\0syscall\0dlsym\0dlopen\0");
    imports->may_overtake |= starts_with(name, "write") || starts_with(name, "pwrite") || starts_with(name, "posix_spawn") ||
                             is_among(name, "dprintf\0vdprintf\0__dprintf_chk\0__vdprintf_chk\0fdopen\0sendfile\0sendfile64\0"
                                            "splice\0copy_file_range\0fork\0vfork\0system\0popen\0");
    imports->may_read_the_clock |= is_among(name, "time\0gettimeofday\0clock_gettime\0timespec_get\0ftime\0");
}

/* For `dl_iterate_phdr`. What an object imports, its relocations name. */
static int note_imports(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    uint64_t tags[DT_NUM];
    clear(tags, sizeof tags);
    for (const Elf64_Phdr *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; part++) {
        const Elf64_Dyn *entry = address(object->dlpi_addr + part->p_vaddr);
        for (; part->p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++) {
            tags[entry->d_tag < DT_NUM ? entry->d_tag : DT_NULL] = entry->d_un.d_val;
        }
    }
    const Elf64_Sym *symbols = address(tags[DT_SYMTAB]);
    for (int is_late = 0; is_late <= 1; is_late++) {
        const Elf64_Rela *uses = address(tags[is_late ? DT_JMPREL : DT_RELA]);
        for (uint64_t use = 0; use < tags[is_late ? DT_PLTRELSZ : DT_RELASZ] / sizeof *uses; use++) {
            const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(uses[use].r_info)];
            if (symbol->st_shndx == SHN_UNDEF) {
                note_import(address(tags[DT_STRTAB] + symbol->st_name));
            }
        }
    }
    return 0;
}

#endif
