find_package(ZLIB REQUIRED)
# A conda PETSc has its own zlib beside it. Either will do, but CMake warns of a clash unless it is linked by name.
cmake_path(GET ZLIB_LIBRARY_RELEASE PARENT_PATH zlib_folder)
set(zlib ZLIB::ZLIB)
if(zlib_folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
  set(zlib z)
endif()

# The generators and the Matrix Market reader know no PETSc, so that they can be tested and fuzzed alone.
add_library(hipmat_bench_input STATIC families.c market.c triplets.c words.c)
target_include_directories(hipmat_bench_input PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(hipmat_bench_input PUBLIC hipmat_config ${zlib} m)

add_executable(hipmat-bench advice.c chart.c files.c main.c matrices.c ops.c problems.c reference.c report.c solve.c
                            spmv.c timing.c vec.c vendor.c)
target_link_libraries(hipmat-bench PRIVATE hipmat hipmat_backend hipmat_bench_input)

if(HIPMAT_BACKEND STREQUAL amd)
  include(CheckSymbolExists)
  block()
    set(CMAKE_REQUIRED_DEFINITIONS -D__HIP_PLATFORM_AMD__)
    set(CMAKE_REQUIRED_INCLUDES ${HIPMAT_HIP_INCLUDE})
    set(CMAKE_REQUIRED_LIBRARIES ${HIPMAT_HIPSPARSE_LIBRARY})
    check_symbol_exists(hipsparseCreateSlicedEll hipsparse/hipsparse.h HIPSPARSE_HAS_SELL)
  endblock()
endif()
target_compile_definitions(hipmat-bench PRIVATE HIPSPARSE_HAS_SELL=$<BOOL:${HIPSPARSE_HAS_SELL}>)
if(HIPMAT_BACKEND STREQUAL emu)
  # The library hides its emulator, so the stand-in for the vendor runs on one of its own.
  target_link_libraries(hipmat-bench PRIVATE $<TARGET_OBJECTS:hipmat_device> $<TARGET_OBJECTS:hipmat_host> stdc++)
endif()

install(TARGETS hipmat-bench)
