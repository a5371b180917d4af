/* Replaces: entries of the tables through which PETSc's shared library, or the program, calls PETSc's functions.
   Why: some functions have no op, registry or composed function, and a symbol of ours comes before PETSc's only where
   hipmat is linked first.
   Without it: the hooks that use it do nothing. That is so for PETSc's own calls if it was linked with -Bsymbolic. The
   results are then the same, and the report names the copies. */
#include "petsc/hooks/redirect.h"

#include "petsc/runtime/requests.h"

#include <link.h>
#include <petscksp.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__)
enum { CALL_SLOT = R_X86_64_JUMP_SLOT, ADDRESS_SLOT = R_X86_64_GLOB_DAT };
#elif defined(__aarch64__)
enum { CALL_SLOT = R_AARCH64_JUMP_SLOT, ADDRESS_SLOT = R_AARCH64_GLOB_DAT };
#else
enum { CALL_SLOT = -1, ADDRESS_SLOT = -1 };
#endif

typedef void (*Function)(void);
enum { MOST_TABLES = 8, MOST_SLOTS = 64 };

typedef struct {
  uintptr_t base, read_only_from, read_only_to;
  const ElfW(Dyn) * dynamic;
  bool is_petsc;
} Library;

static struct {
  const HmRedirection *table[MOST_TABLES], *of_program;
  int tables, slots;
  struct {
    Function *address, before;
  } slot[MOST_SLOTS];
  Library petsc;
} redirected;

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as numbers
static bool Store(const Library *library, Function *address, Function value)
{
  const uintptr_t size = (uintptr_t)sysconf(_SC_PAGESIZE), page = (uintptr_t)address / size * size;
  /* The loader protects only the whole pages of that range. */
  const bool read_only = page + size > library->read_only_from && page + size <= library->read_only_to;
  if (read_only && mprotect((void *)page, size, PROT_READ | PROT_WRITE)) return false;

  *address = value;
  if (read_only) (void)mprotect((void *)page, size, PROT_READ);
  return true;
}

static void RedirectPetscSlot(const char name[], Function *address)
{
  for (int t = 0; t < redirected.tables; t++) {
    for (const HmRedirection *r = redirected.table[t]; r->name && redirected.slots < MOST_SLOTS; r++) {
      if (strcmp(name, r->name) != 0) continue;
      redirected.slot[redirected.slots].address = address;
      redirected.slot[redirected.slots].before = *address;
      if (Store(&redirected.petsc, address, r->replacement)) redirected.slots++;
    }
  }
}

static void RedirectProgramSlot(const Library *library, const char name[], Function *address)
{
  for (const HmRedirection *r = redirected.of_program; r && r->name; r++)
    if (!strcmp(name, r->name)) (void)Store(library, address, r->replacement);
}

static uintptr_t Entry(const ElfW(Dyn) * dynamic, int tag)
{
  while (dynamic->d_tag != DT_NULL && dynamic->d_tag != tag) dynamic++;
  return dynamic->d_tag == tag ? dynamic->d_un.d_val : 0;
}

/* Some loaders have added the library's base to these, and some have not. */
static const void *AddressEntry(const Library *library, int tag)
{
  const uintptr_t address = Entry(library->dynamic, tag);
  return (const void *)(address < library->base ? library->base + address : address);
}

static void RedirectRelocations(const Library *library, int table_tag, int size_tag)
{
  const ElfW(Rela) *relocation = AddressEntry(library, table_tag);
  const ElfW(Sym) *symbols = AddressEntry(library, DT_SYMTAB);
  const char *names = AddressEntry(library, DT_STRTAB);

  for (size_t left = Entry(library->dynamic, size_tag) / sizeof *relocation; left; left--, relocation++) {
    const int type = (int)ELF64_R_TYPE(relocation->r_info);
    if (type != CALL_SLOT && type != ADDRESS_SLOT) continue;

    const char *name = names + symbols[ELF64_R_SYM(relocation->r_info)].st_name;
    Function *address = (Function *)(library->base + relocation->r_offset);
    if (library->is_petsc) RedirectPetscSlot(name, address);
    else RedirectProgramSlot(library, name, address);
  }
}

static int RedirectLibrary(struct dl_phdr_info *loaded, PETSC_UNUSED size_t size, void *inside_petsc)
{
  Library library = {.base = loaded->dlpi_addr};
  for (const ElfW(Phdr) *part = loaded->dlpi_phdr; part < loaded->dlpi_phdr + loaded->dlpi_phnum; part++) {
    const uintptr_t start = library.base + part->p_vaddr;
    if (part->p_type == PT_LOAD && (uintptr_t)inside_petsc - start < part->p_memsz) library.is_petsc = true;
    if (part->p_type == PT_DYNAMIC) library.dynamic = (const void *)start;
    if (part->p_type == PT_GNU_RELRO) library.read_only_from = start;
    if (part->p_type == PT_GNU_RELRO) library.read_only_to = start + part->p_memsz;
  }
  if (!library.dynamic) return 0;

  if (library.is_petsc) redirected.petsc = library;
  RedirectRelocations(&library, DT_JMPREL, DT_PLTRELSZ);
  RedirectRelocations(&library, DT_RELA, DT_RELASZ);
  return 0;
}
// NOLINTEND(performance-no-int-to-ptr)

static void Begin(void) { (void)dl_iterate_phdr(RedirectLibrary, (void *)PCSides[0]); }

static PetscErrorCode Finalize(void)
{
  bool restored = true;
  while (redirected.slots--)
    restored &=
        Store(&redirected.petsc, redirected.slot[redirected.slots].address, redirected.slot[redirected.slots].before);
  redirected.slots = redirected.tables = 0;
  PetscCheck(restored, PETSC_COMM_SELF, PETSC_ERR_SYS, "hipmat: PETSc's table of calls could not be restored");
  return PETSC_SUCCESS;
}

PetscErrorCode HmRedirect(const HmRedirection table[])
{
  PetscFunctionBegin;
  PetscCheck(redirected.tables < MOST_TABLES, PETSC_COMM_SELF, PETSC_ERR_PLIB, "hipmat: Too many redirections");
  if (!redirected.tables) PetscCall(PetscRegisterFinalize(Finalize));
  redirected.table[redirected.tables++] = table;
  HmOnFirstRequest(Begin);
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HmRedirectProgram(const HmRedirection table[])
{
  redirected.of_program = table;
  HmOnFirstRequest(Begin);
}

PetscBool HmIsRedirected(const HmRedirection table[])
{
  for (const HmRedirection *r = table; r->name; r++) {
    int s = 0;
    while (s < redirected.slots && *redirected.slot[s].address != r->replacement) s++;
    if (s == redirected.slots) return PETSC_FALSE;
  }
  return PETSC_TRUE;
}
