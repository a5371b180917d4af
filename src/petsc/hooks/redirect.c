/* Replaces: entries of the table through which PETSc's shared library calls its own exported functions.
   Why: some functions have no op, registry or composed function, and a symbol of ours comes before PETSc's only where
   hipmat is linked first. The program's own calls are not affected.
   Without it, as in a PETSc that was linked with -Bsymbolic: the hooks that use it do nothing. The results are the
   same, and the report names the copies. */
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

static struct {
  const HmRedirection *table[MOST_TABLES];
  int tables, slots;
  struct {
    Function *address, before;
  } slot[MOST_SLOTS];
  uintptr_t read_only_from, read_only_to;
} redirected;

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as numbers
static bool Store(Function *address, Function value)
{
  const uintptr_t size = (uintptr_t)sysconf(_SC_PAGESIZE), page = (uintptr_t)address / size * size;
  /* The loader protects only the whole pages of that range. */
  const bool read_only = page + size > redirected.read_only_from && page + size <= redirected.read_only_to;
  if (read_only && mprotect((void *)page, size, PROT_READ | PROT_WRITE)) return false;

  *address = value;
  if (read_only) (void)mprotect((void *)page, size, PROT_READ);
  return true;
}

static void RedirectSlot(const char name[], Function *address)
{
  for (int t = 0; t < redirected.tables; t++) {
    for (const HmRedirection *r = redirected.table[t]; r->name && redirected.slots < MOST_SLOTS; r++) {
      if (strcmp(name, r->name) != 0) continue;
      redirected.slot[redirected.slots].address = address;
      redirected.slot[redirected.slots].before = *address;
      if (Store(address, r->replacement)) redirected.slots++;
    }
  }
}

static uintptr_t Entry(const ElfW(Dyn) * dynamic, int tag)
{
  while (dynamic->d_tag != DT_NULL && dynamic->d_tag != tag) dynamic++;
  return dynamic->d_tag == tag ? dynamic->d_un.d_val : 0;
}

/* Some loaders have added the library's base to these, and some have not. */
static const void *AddressEntry(uintptr_t base, const ElfW(Dyn) * dynamic, int tag)
{
  const uintptr_t address = Entry(dynamic, tag);
  return (const void *)(address < base ? base + address : address);
}

static void RedirectRelocations(uintptr_t base, const ElfW(Dyn) * dynamic, int table_tag, int size_tag)
{
  const ElfW(Rela) *relocation = AddressEntry(base, dynamic, table_tag);
  const ElfW(Sym) *symbols = AddressEntry(base, dynamic, DT_SYMTAB);
  const char *names = AddressEntry(base, dynamic, DT_STRTAB);

  for (size_t left = Entry(dynamic, size_tag) / sizeof *relocation; left; left--, relocation++) {
    const int type = (int)ELF64_R_TYPE(relocation->r_info);
    if (type != CALL_SLOT && type != ADDRESS_SLOT) continue;
    RedirectSlot(names + symbols[ELF64_R_SYM(relocation->r_info)].st_name, (Function *)(base + relocation->r_offset));
  }
}

static int RedirectIfPetsc(struct dl_phdr_info *library, PETSC_UNUSED size_t size, void *inside_petsc)
{
  const ElfW(Dyn) *dynamic = NULL;
  bool is_petsc = false;
  redirected.read_only_from = redirected.read_only_to = 0;
  for (const ElfW(Phdr) *part = library->dlpi_phdr; part < library->dlpi_phdr + library->dlpi_phnum; part++) {
    const uintptr_t start = library->dlpi_addr + part->p_vaddr;
    if (part->p_type == PT_LOAD && (uintptr_t)inside_petsc - start < part->p_memsz) is_petsc = true;
    if (part->p_type == PT_DYNAMIC) dynamic = (const void *)start;
    if (part->p_type == PT_GNU_RELRO) redirected.read_only_from = start;
    if (part->p_type == PT_GNU_RELRO) redirected.read_only_to = start + part->p_memsz;
  }
  if (!is_petsc || !dynamic) return 0;

  RedirectRelocations(library->dlpi_addr, dynamic, DT_JMPREL, DT_PLTRELSZ);
  RedirectRelocations(library->dlpi_addr, dynamic, DT_RELA, DT_RELASZ);
  return 1;
}
// NOLINTEND(performance-no-int-to-ptr)

static void Begin(void) { (void)dl_iterate_phdr(RedirectIfPetsc, (void *)PCSides[0]); }

static PetscErrorCode Finalize(void)
{
  bool restored = true;
  while (redirected.slots--)
    restored &= Store(redirected.slot[redirected.slots].address, redirected.slot[redirected.slots].before);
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

PetscBool HmIsRedirected(const HmRedirection table[])
{
  for (const HmRedirection *r = table; r->name; r++) {
    int s = 0;
    while (s < redirected.slots && *redirected.slot[s].address != r->replacement) s++;
    if (s == redirected.slots) return PETSC_FALSE;
  }
  return PETSC_TRUE;
}
