# Enables the HIP language and adds the HIP runtime, hipSPARSE and rocPRIM to hipmat_backend.

# A PETSc with HIP has settled which ROCm is in the process, and for which cards.
set(petsc_rocm)
set(petsc_library_folders)
set(petsc_architectures)
if(HIPMAT_PETSC_HAS_HIP)
  flag_values(petsc_rocm -I "${hip_include}")
  list(TRANSFORM petsc_rocm REPLACE "/include/?$" "")
  petsc_variable(hip_libraries HIP_LIB)
  flag_values(petsc_library_folders -L "${hip_libraries}")
  file(STRINGS ${HIPMAT_PETSC_PREFIX}/lib/petsc/conf/petscvariables hip_flags REGEX "^HIPC_FLAGS *=")
  string(REGEX MATCHALL "gfx[0-9a-f]+" petsc_architectures "${hip_flags}")
  list(REMOVE_DUPLICATES petsc_architectures)
endif()

find_program(HIPMAT_HIPCONFIG hipconfig PATHS ${petsc_rocm} ENV ROCM_PATH PATH_SUFFIXES bin NO_DEFAULT_PATH)
find_program(HIPMAT_HIPCONFIG hipconfig PATHS /opt/rocm PATH_SUFFIXES bin)
if(NOT HIPMAT_HIPCONFIG)
  message(FATAL_ERROR "The amd back end needs ROCm (Debian: hipcc libhipsparse-dev librocprim-dev). "
                      "Set ROCM_PATH if it is installed.")
endif()

# hipconfig repeats ROCM_PATH, which may name another ROCm than PETSc's.
set(ask_hipconfig ${HIPMAT_HIPCONFIG})
if(petsc_rocm)
  list(PREPEND ask_hipconfig ${CMAKE_COMMAND} -E env --unset=ROCM_PATH --unset=HIP_PATH)
endif()
execute_process(COMMAND ${ask_hipconfig} --rocmpath OUTPUT_VARIABLE rocm OUTPUT_STRIP_TRAILING_WHITESPACE)
execute_process(COMMAND ${ask_hipconfig} --version OUTPUT_VARIABLE hip_version)
string(REGEX MATCH "[0-9.]+" hip_version "${hip_version}")
message(STATUS "hipmat: HIP ${hip_version} in ${rocm}")

# Looks in that one ROCm, and then only where the user points: Spack gives each part a prefix of its own.
# The system's folders may hold another ROCm.
function(find_in_rocm kind result name package)
  cmake_path(CONVERT "$ENV{CMAKE_PREFIX_PATH}" TO_CMAKE_PATH_LIST environment_prefixes)
  cmake_language(CALL find_${kind} ${result} ${name} NO_DEFAULT_PATH
                 PATHS ${rocm} ${petsc_rocm} ${petsc_library_folders} ${CMAKE_PREFIX_PATH} ${environment_prefixes}
                 PATH_SUFFIXES include lib lib64 lib/${CMAKE_LIBRARY_ARCHITECTURE})
  if(NOT ${result})
    message(FATAL_ERROR "The ROCm in ${rocm} lacks ${name}. Install ${package}, or add its prefix to CMAKE_PREFIX_PATH.")
  endif()
endfunction()
find_in_rocm(path HIPMAT_HIP_INCLUDE hip/hip_runtime_api.h "HIP (Debian: hipcc)")
find_in_rocm(library HIPMAT_HIP_LIBRARY amdhip64 "HIP (Debian: hipcc)")
find_in_rocm(path HIPMAT_HIPSPARSE_INCLUDE hipsparse/hipsparse.h "hipSPARSE (Debian: libhipsparse-dev)")
find_in_rocm(library HIPMAT_HIPSPARSE_LIBRARY hipsparse "hipSPARSE (Debian: libhipsparse-dev)")
find_in_rocm(path HIPMAT_ROCPRIM_INCLUDE rocprim/rocprim.hpp "rocPRIM (Debian: librocprim-dev)")

# CMake wants the clang behind hipcc, which Debian installs under a versioned name.
if(NOT CMAKE_HIP_COMPILER AND NOT DEFINED ENV{HIPCXX})
  cmake_path(REPLACE_FILENAME HIPMAT_HIPCONFIG hipcc OUTPUT_VARIABLE hipcc)
  execute_process(COMMAND ${hipcc} --version OUTPUT_VARIABLE banner ERROR_QUIET)
  string(REGEX MATCH "clang version ([0-9]+).*InstalledDir: ([^\n]+)" banner "${banner}")
  find_program(CMAKE_HIP_COMPILER NAMES clang++-${CMAKE_MATCH_1} clang++ PATHS ${CMAKE_MATCH_2} NO_DEFAULT_PATH
               REQUIRED)
endif()

# Before 3.27 CMake does not look for hip-lang in Debian's multiarch folder.
set(hip_lang ${rocm}/lib/${CMAKE_LIBRARY_ARCHITECTURE}/cmake/hip-lang/hip-lang-config.cmake)
if(CMAKE_VERSION VERSION_LESS 3.27 AND EXISTS ${hip_lang})
  set(CMAKE_HIP_COMPILER_ROCM_ROOT ${PROJECT_BINARY_DIR}/rocm)
  file(CONFIGURE OUTPUT ${CMAKE_HIP_COMPILER_ROCM_ROOT}/lib/cmake/hip-lang/hip-lang-config.cmake CONTENT [[
set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)
if(NOT TARGET hip-lang::device)
  add_library(hip-lang::device INTERFACE IMPORTED)
  target_link_libraries(hip-lang::device INTERFACE @HIPMAT_HIP_LIBRARY@)
endif()
]] @ONLY)
endif()

# Debian spreads ROCm over /usr, where clang does not find it unaided.
set(bitcode ${rocm}/lib/${CMAKE_LIBRARY_ARCHITECTURE}/amdgcn/bitcode)
if(EXISTS ${bitcode})
  set(CMAKE_HIP_FLAGS_INIT "--rocm-path=${rocm} --hip-version=${hip_version} --hip-device-lib-path=${bitcode}")
  string(APPEND CMAKE_HIP_FLAGS_INIT " -Wno-unused-command-line-argument")
endif()

# The supported architectures that this ROCm knows. Each is listed with the first HIP that has it.
function(known_architectures result)
  set(names gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1201)
  set(first_versions 5.0 6.0 7.0 5.0 5.5 6.4)
  set(known)
  foreach(name first_version IN ZIP_LISTS names first_versions)
    if(hip_version VERSION_GREATER_EQUAL first_version)
      list(APPEND known ${name})
    endif()
  endforeach()
  set(${result} ${known} PARENT_SCOPE)
endfunction()

# On a machine with a card, CMake asks the driver.
if(NOT CMAKE_HIP_ARCHITECTURES AND petsc_architectures)
  set(CMAKE_HIP_ARCHITECTURES ${petsc_architectures})
elseif(NOT CMAKE_HIP_ARCHITECTURES AND NOT EXISTS /dev/kfd)
  known_architectures(CMAKE_HIP_ARCHITECTURES)
endif()
enable_language(HIP)

target_include_directories(hipmat_backend SYSTEM INTERFACE ${HIPMAT_HIP_INCLUDE} ${HIPMAT_HIPSPARSE_INCLUDE}
                                                           ${HIPMAT_ROCPRIM_INCLUDE})
target_compile_definitions(hipmat_backend INTERFACE __HIP_PLATFORM_AMD__)
set(HIPMAT_ROCM_LIBRARIES ${HIPMAT_HIPSPARSE_LIBRARY} ${HIPMAT_HIP_LIBRARY})
target_link_libraries(hipmat_backend INTERFACE ${HIPMAT_ROCM_LIBRARIES})
if(HIPMAT_PETSC_HAS_HIP)
  target_compile_definitions(hipmat_petsc INTERFACE __HIP_PLATFORM_AMD__)
endif()
