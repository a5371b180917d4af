find_package(LibArchive 3.3)
if(NOT LibArchive_FOUND)
  message(WARNING "hipmat-bench is left out: it needs libarchive (Debian: libarchive-dev). The library does not.")
  return()
endif()

# The generators and the readers know no PETSc, so that they can be tested and fuzzed alone. The library hides its
# host threads, so they get a copy of that layer.
file(GLOB readers CONFIGURE_DEPENDS input/*.c)
add_library(hipmat_bench_input STATIC families.c packing.c values.c ${readers} $<TARGET_OBJECTS:hipmat_host>)
target_include_directories(hipmat_bench_input PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(hipmat_bench_input PUBLIC hipmat_config LibArchive::LibArchive m)

add_executable(hipmat-bench advice.c block.c chart.c command_line.c main.c matrices.c ops.c problems.c ranks.c reference.c
                            report.c solve.c spmv.c timing.c vec.c vendor.c vendor_multiply.c)
target_sources(hipmat-bench PRIVATE selftest.c selftest_cases.c tune.c)
list(JOIN HIPMAT_ARCHITECTURES " " architectures)
set(compiler CMAKE_${HIPMAT_KERNEL_LANGUAGE}_COMPILER)
set_property(SOURCE selftest.c PROPERTY COMPILE_DEFINITIONS HM_VERSION="${PROJECT_VERSION}"
             HM_ARCHITECTURES="${architectures}" HM_KERNEL_COMPILER="${${compiler}_ID} ${${compiler}_VERSION}")
target_link_libraries(hipmat-bench PRIVATE hipmat hipmat_backend hipmat_bench_input)

if(HIPMAT_BACKEND STREQUAL amd)
  include(CheckSymbolExists)
  block()
    set(CMAKE_REQUIRED_DEFINITIONS -D__HIP_PLATFORM_AMD__)
    set(CMAKE_REQUIRED_INCLUDES ${HIPMAT_HIP_INCLUDE} ${HIPMAT_HIPSPARSE_INCLUDE})
    set(CMAKE_REQUIRED_LIBRARIES ${HIPMAT_HIPSPARSE_LIBRARY})
    check_symbol_exists(hipsparseCreateSlicedEll hipsparse/hipsparse.h HIPSPARSE_HAS_SELL)
  endblock()
endif()
target_compile_definitions(hipmat-bench PRIVATE HIPSPARSE_HAS_SELL=$<BOOL:${HIPSPARSE_HAS_SELL}>)
if(HIPMAT_BACKEND STREQUAL emu)
  # The library hides its emulator, so the stand-in for the vendor runs on one of its own.
  target_link_libraries(hipmat-bench PRIVATE $<TARGET_OBJECTS:hipmat_device> stdc++)
endif()

install(TARGETS hipmat-bench)
