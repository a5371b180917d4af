# A user's project. With HIPMAT_GIT_URL it fetches and builds hipmat; without, it finds an installed one.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C)

if(HIPMAT_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(hipmat GIT_REPOSITORY ${HIPMAT_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(hipmat)
else()
  find_package(hipmat 0.1 REQUIRED)
endif()

add_executable(poisson poisson.c)
target_link_libraries(poisson PRIVATE hipmat::hipmat)
