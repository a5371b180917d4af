#include "command_line.h"

#include "report.h"

#include <stdbool.h>
#include <strings.h>

#define Require(condition, ...) PetscCheck(condition, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, __VA_ARGS__)

PetscErrorCode CheckWords(const char *const need_values[])
{
  PetscBool after_option = PETSC_FALSE, is_option, given;
  int count, file_options = 0;
  char **word;
  PetscFunctionBeginUser;
  PetscCall(PetscGetArgs(&count, &word));
  for (int w = 1; w < count; w++, after_option = is_option) {
    PetscCall(PetscOptionsValidKey(word[w], &is_option));
    Require(is_option || after_option, "'%s' is neither an option nor its value; name files as -f A.mtx,B.mtx",
            word[w]);
    file_options += !strcasecmp(word[w], "-f");
  }
  Require(file_options <= 1, "-f is given more than once; name files as -f A.mtx,B.mtx");

  for (const char *const *option = need_values; *option; option++) {
    char start[2] = "";
    PetscCall(PetscOptionsGetString(NULL, NULL, *option, start, sizeof start, &given));
    Require(!given || *start, "%s needs a value; -help describes it", *option);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool IsReadByPetscFinalize(const char name[])
{
  static const char *const starts[] = {"log_",    "options_",  "malloc_",         "objects_", "memory_view",
                                       "mpidump", "citations", "get_total_flops", "nox"};
  for (size_t s = 0; s < PETSC_STATIC_ARRAY_LENGTH(starts); s++)
    if (!strncmp(name, starts[s], strlen(starts[s]))) return true;
  return false;
}

/* Options from PETSC_OPTIONS or a .petscrc may be meant for other programs, so only the command line's count. */
PetscErrorCode CheckOptionsRead(PetscBool over)
{
  const char *unread = NULL;
  char **word, **name, **value;
  PetscInt names;
  int count;
  PetscFunctionBeginUser;
  PetscCall(PetscGetArgs(&count, &word));
  PetscCall(PetscOptionsLeftGet(NULL, &names, &name, &value));
  for (PetscInt n = 0; n < names; n++) {
    if (IsReadByPetscFinalize(name[n]) || (!over && strchr(name[n], '_'))) continue;
    for (int w = 1; w < count; w++)
      if (word[w][0] == '-' && !strcasecmp(word[w] + 1, name[n])) unread = word[w];
  }
  PetscCall(PetscOptionsLeftRestore(NULL, &names, &name, &value));

  Require(!unread, "%s is mistyped, or has no effect on this run; -help lists the options", unread);
  PetscFunctionReturn(PETSC_SUCCESS);
}
