/* An anonymous file that the others open through /proc. An MPI window would have to be freed by all ranks at once,
   while a matrix on the solving rank may outlive the solver; and it must fit /dev/shm, often 64 MB in a container. */
#include "petsc/ksp/shared.h"

#include "petsc/ksp/waiting.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* Linux 5.14; an older one refuses it, and faults the pages in */
#endif

typedef struct {
  char path[64];
  ino_t inode;
} Name;

static PetscErrorCode CreateFile(size_t bytes, int *file, Name *name)
{
  struct stat about;
  PetscFunctionBegin;
  *file = memfd_create("hipgather", MFD_CLOEXEC);
  PetscCheck(*file >= 0 && !ftruncate(*file, (off_t)bytes) && !fstat(*file, &about), PETSC_COMM_SELF, PETSC_ERR_SYS,
             "hipgather could not create %zu bytes of shared memory: %s", bytes, strerror(errno));
  (void)snprintf(name->path, sizeof name->path, "/proc/%ld/fd/%d", (long)getpid(), *file);
  name->inode = about.st_ino;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MapFile(const Name *name, size_t bytes, int *file, HmShared *shared)
{
  struct stat about;
  PetscFunctionBegin;
  if (*file < 0) *file = open(name->path, O_RDWR | O_CLOEXEC);
  PetscCheck(*file >= 0 && !fstat(*file, &about) && about.st_ino == name->inode, PETSC_COMM_SELF, PETSC_ERR_SYS,
             "hipgather could not open the solving rank's memory at %s. The ranks of a node must be able to see each "
             "other's processes, which they cannot from separate containers",
             name->path);

  void *data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, *file, 0);
  PetscCheck(data != MAP_FAILED, PETSC_COMM_SELF, PETSC_ERR_SYS, "hipgather could not map %zu bytes: %s", bytes,
             strerror(errno));
  *shared = (HmShared){data, bytes};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmSharedCreate(const HmTeam *team, size_t bytes, HmShared *shared)
{
  Name name = {"", 0};
  int file = -1;
  PetscFunctionBegin;
  bytes = PetscMax(bytes, 1);
  PetscErrorCode error = team->solves ? CreateFile(bytes, &file, &name) : PETSC_SUCCESS;
  PetscCall(HmSleepingBroadcast(team->group, &name, sizeof name));
  if (*name.path) error = MapFile(&name, bytes, &file, shared);

  error = HmSleepingShareError(team->all, error);
  if (file >= 0) (void)close(file);
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HmSharedDestroy(HmShared *shared)
{
  if (shared->data) (void)munmap(shared->data, shared->bytes);
  *shared = (HmShared){NULL, 0};
}

void HmSharedPrepare(void *part, size_t bytes)
{
  const size_t into_page = (uintptr_t)part % (size_t)sysconf(_SC_PAGESIZE);
  if (bytes) (void)madvise((char *)part - into_page, bytes + into_page, MADV_POPULATE_WRITE);
}
