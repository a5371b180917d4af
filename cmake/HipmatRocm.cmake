# Enables the HIP language and adds the HIP runtime, hipSPARSE and rocPRIM to hipmat_backend.
find_program(HIPMAT_HIPCONFIG hipconfig HINTS ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES bin)
if(NOT HIPMAT_HIPCONFIG)
  message(FATAL_ERROR "The amd back end needs ROCm (Debian: hipcc libhipsparse-dev librocprim-dev). "
                      "Set ROCM_PATH if it is installed.")
endif()
execute_process(COMMAND ${HIPMAT_HIPCONFIG} --rocmpath OUTPUT_VARIABLE rocm OUTPUT_STRIP_TRAILING_WHITESPACE)
find_path(HIPMAT_HIP_INCLUDE hip/hip_runtime_api.h HINTS ${rocm}/include REQUIRED)
find_library(HIPMAT_HIP_LIBRARY amdhip64 HINTS ${rocm}/lib REQUIRED)
find_library(HIPMAT_HIPSPARSE_LIBRARY hipsparse HINTS ${rocm}/lib REQUIRED)
find_path(HIPMAT_ROCPRIM_INCLUDE rocprim/rocprim.hpp HINTS ${rocm}/include)
if(NOT HIPMAT_ROCPRIM_INCLUDE)
  message(FATAL_ERROR "The amd back end needs the headers of rocPRIM (Debian: librocprim-dev; ROCm: rocprim-dev)")
endif()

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
  execute_process(COMMAND ${HIPMAT_HIPCONFIG} --version OUTPUT_VARIABLE hip_version)
  string(REGEX MATCH "[0-9.]+" hip_version "${hip_version}")
  set(CMAKE_HIP_FLAGS_INIT "--rocm-path=${rocm} --hip-version=${hip_version} --hip-device-lib-path=${bitcode}")
  string(APPEND CMAKE_HIP_FLAGS_INIT " -Wno-unused-command-line-argument")
endif()

if(NOT CMAKE_HIP_ARCHITECTURES AND NOT EXISTS /dev/kfd)
  set(CMAKE_HIP_ARCHITECTURES gfx90a gfx1030) # no card to ask: one of each wavefront size
endif()
enable_language(HIP)

target_include_directories(hipmat_backend SYSTEM INTERFACE ${HIPMAT_HIP_INCLUDE} ${HIPMAT_ROCPRIM_INCLUDE})
target_compile_definitions(hipmat_backend INTERFACE __HIP_PLATFORM_AMD__)
set(HIPMAT_ROCM_LIBRARIES ${HIPMAT_HIPSPARSE_LIBRARY} ${HIPMAT_HIP_LIBRARY})
target_link_libraries(hipmat_backend INTERFACE ${HIPMAT_ROCM_LIBRARIES})
if(HIPMAT_PETSC_HAS_HIP)
  target_compile_definitions(hipmat_petsc INTERFACE __HIP_PLATFORM_AMD__)
endif()
