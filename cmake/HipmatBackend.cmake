# Resolves HIPMAT_BACKEND. Makes the targets hipmat_config (the HM_* definitions) and hipmat_backend (backend.h and
# the vendor's libraries), the list HIPMAT_ARCHITECTURES, and the function hipmat_hip_sources().
if(HIPMAT_BACKEND STREQUAL auto)
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/detect-gpu OUTPUT_VARIABLE HIPMAT_BACKEND
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  # A login node has no card, so these are the signs that the user wants a build for one.
  set(names_rocm "${CMAKE_HIP_ARCHITECTURES}$ENV{ROCM_PATH}")
  if(HIPMAT_PETSC_HAS_HIP OR (HIPMAT_BACKEND STREQUAL emu AND names_rocm))
    set(HIPMAT_BACKEND amd)
  elseif(HIPMAT_BACKEND STREQUAL emu)
    message(WARNING "No GPU found, so this builds the emulator, which checks results and is not for speed. "
                    "To build for the cards of another machine, pass -DHIPMAT_BACKEND=amd or nvidia.")
  endif()
endif()

add_library(hipmat_config INTERFACE)
target_compile_definitions(hipmat_config INTERFACE _GNU_SOURCE
  HM_COMPLEX=$<BOOL:${HIPMAT_COMPLEX}> HM_SINGLE=$<BOOL:${HIPMAT_SINGLE}> HM_INDEX64=$<BOOL:${HIPMAT_INDEX64}>
  HM_BACKEND_AMD=$<STREQUAL:${HIPMAT_BACKEND},amd> HM_BACKEND_NVIDIA=$<STREQUAL:${HIPMAT_BACKEND},nvidia>
  HM_BACKEND_EMU=$<STREQUAL:${HIPMAT_BACKEND},emu>)

add_library(hipmat_backend INTERFACE)
target_include_directories(hipmat_backend INTERFACE ${PROJECT_SOURCE_DIR}/src/device/${HIPMAT_BACKEND}
                                                    ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(hipmat_backend INTERFACE hipmat_config ${CMAKE_DL_LIBS} m pthread)

if(HIPMAT_BACKEND STREQUAL amd)
  include(HipmatRocm)
  set(HIPMAT_KERNEL_LANGUAGE HIP)
  set(HIPMAT_ARCHITECTURES ${CMAKE_HIP_ARCHITECTURES})
elseif(HIPMAT_BACKEND STREQUAL nvidia)
  find_package(CUDAToolkit REQUIRED)
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
  endif()
  if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    if(EXISTS /dev/nvidiactl)
      set(CMAKE_CUDA_ARCHITECTURES native)
    else()
      set(CMAKE_CUDA_ARCHITECTURES 90)
    endif()
  endif()
  # One runtime in the process: PETSc and the user's kernels may load it too.
  set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
  enable_language(CUDA)
  target_compile_options(hipmat_backend INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
  target_link_libraries(hipmat_backend INTERFACE CUDA::cudart CUDA::cusparse)
  set(HIPMAT_KERNEL_LANGUAGE CUDA)
  set(HIPMAT_ARCHITECTURES ${CMAKE_CUDA_ARCHITECTURES})
  if(HIPMAT_ARCHITECTURES STREQUAL native)
    set(HIPMAT_ARCHITECTURES ${CMAKE_CUDA_ARCHITECTURES_NATIVE})
  endif()
elseif(HIPMAT_BACKEND STREQUAL emu)
  target_compile_options(hipmat_backend INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-Wno-unknown-pragmas>)
  set(HIPMAT_KERNEL_LANGUAGE CXX)
  set(HIPMAT_ARCHITECTURES cpu)
else()
  message(FATAL_ERROR "HIPMAT_BACKEND is '${HIPMAT_BACKEND}'; it must be auto, amd, nvidia or emu")
endif()
message(STATUS "hipmat: back end ${HIPMAT_BACKEND}, for ${HIPMAT_ARCHITECTURES}")

# Adds .hip files to a target, compiled for the back end.
function(hipmat_hip_sources target)
  target_sources(${target} PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} TARGET_DIRECTORY ${target} PROPERTIES LANGUAGE ${HIPMAT_KERNEL_LANGUAGE})
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES hipmat_backend)
endfunction()
