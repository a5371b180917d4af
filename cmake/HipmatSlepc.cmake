# Looks for the SLEPc that goes with our PETSc: in SLEPC_DIR, beside PETSc, or where Debian puts it.
# Sets HIPMAT_SLEPC_VERSION and, if there is one, makes two targets. libhipmat takes only hipmat_slepc_headers;
# hipmat_slepc_library is for programs.
option(HIPMAT_SLEPC "Build the SLEPc module, if SLEPc is found" ON)
set(SLEPC_DIR "$ENV{SLEPC_DIR}" CACHE PATH "SLEPc's folder; empty to look beside PETSc")
set(HIPMAT_SLEPC_VERSION "")
if(NOT HIPMAT_SLEPC)
  return()
endif()

if(SLEPC_DIR)
  set(slepc_folders ${SLEPC_DIR}/${PETSC_ARCH} ${SLEPC_DIR})
else()
  string(REPLACE /petscdir/petsc /slepcdir/slepc debians_folder ${HIPMAT_PETSC_PREFIX})
  set(slepc_folders ${HIPMAT_PETSC_PREFIX} ${debians_folder})
endif()
find_path(slepc_prefix include/slepcconf.h PATHS ${slepc_folders} NO_DEFAULT_PATH NO_CACHE)
find_path(slepc_headers slepc/private/bvimpl.h PATHS ${slepc_folders} PATH_SUFFIXES include NO_DEFAULT_PATH NO_CACHE)
if(NOT slepc_prefix OR NOT slepc_headers)
  if(SLEPC_DIR)
    message(FATAL_ERROR "SLEPC_DIR='${SLEPC_DIR}' with PETSC_ARCH='${PETSC_ARCH}' holds no SLEPc that has been built.")
  endif()
  message(STATUS "hipmat: no SLEPc beside this PETSc, so its module is left out. SLEPC_DIR names one elsewhere")
  return()
endif()

file(STRINGS ${slepc_headers}/slepcversion.h numbers REGEX "^#define SLEPC_VERSION_(MAJOR|MINOR|SUBMINOR) ")
list(TRANSFORM numbers REPLACE ".* " "")
list(JOIN numbers . HIPMAT_SLEPC_VERSION)
message(STATUS "hipmat: SLEPc ${HIPMAT_SLEPC_VERSION} in ${slepc_prefix}")

add_library(hipmat_slepc_headers INTERFACE)
target_include_directories(hipmat_slepc_headers SYSTEM INTERFACE ${slepc_headers} ${slepc_prefix}/include)

find_library(slepc_library NAMES slepc slepc_real slepc_complex slepc64_real slepc64_complex PATHS ${slepc_prefix}/lib
             NO_DEFAULT_PATH NO_CACHE)
if(slepc_library)
  add_library(hipmat_slepc_library INTERFACE)
  target_link_libraries(hipmat_slepc_library INTERFACE hipmat_slepc_headers ${slepc_library} hipmat_petsc)
endif()
