# One object library per layer, listed from the bottom up. scripts/check-layers holds the code to this order.
set(core_layers host device primitives vector sparse amg krylov)
set(petsc_layers compat runtime comm vec mat pc ksp hooks plugin)

foreach(language C CXX CUDA HIP)
  set(CMAKE_${language}_VISIBILITY_PRESET hidden)
endforeach()
set(CMAKE_COMPILE_WARNING_AS_ERROR ${HIPMAT_WERROR})

# Makes hipmat_<layer> from the sources in and below `folder`, and puts its objects into `bundle`.
function(hipmat_layer layer folder bundle)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c ${folder}/*.cpp ${folder}/*.hip)
  set(other_backends amd nvidia emu)
  list(REMOVE_ITEM other_backends ${HIPMAT_BACKEND})
  list(JOIN other_backends | other_backends)
  list(FILTER sources EXCLUDE REGEX "/(${other_backends})/[^/]*$")
  if(NOT sources)
    return()
  endif()

  add_library(hipmat_${layer} OBJECT ${sources})
  list(FILTER sources INCLUDE REGEX "[.]hip$")
  if(sources)
    hipmat_hip_sources(hipmat_${layer} ${sources})
  endif()
  target_include_directories(hipmat_${layer} PUBLIC .)
  target_link_libraries(hipmat_${layer} PUBLIC hipmat_config ${ARGN})
  target_link_libraries(${bundle} INTERFACE hipmat_${layer} $<TARGET_OBJECTS:hipmat_${layer}>)
  add_dependencies(${bundle}_compiled hipmat_${layer})
endfunction()

# These compile a bundle's layers and link nothing.
add_custom_target(hipmat_core_objects_compiled)
add_custom_target(hipmat_objects_compiled)

add_library(hipmat_core_objects INTERFACE)
foreach(layer IN LISTS core_layers)
  hipmat_layer(${layer} ${layer} hipmat_core_objects)
endforeach()
target_link_libraries(hipmat_device PRIVATE hipmat_backend)
list(JOIN HIPMAT_ARCHITECTURES " " architectures)
set_source_files_properties(device/context.c device/amd/backend.c
                            PROPERTIES COMPILE_DEFINITIONS HM_ARCHITECTURES="${architectures}")
target_link_libraries(hipmat_core_objects INTERFACE $<LINK_ONLY:hipmat_backend> stdc++)
if(HIPMAT_SINGLE_KERNELS)
  return()
endif()

add_library(hipmat_public_header INTERFACE)
target_include_directories(hipmat_public_header INTERFACE ${PROJECT_SOURCE_DIR}/include)
add_library(hipmat_objects INTERFACE)
foreach(layer IN LISTS petsc_layers)
  hipmat_layer(${layer} petsc/${layer} hipmat_objects hipmat_petsc hipmat_public_header)
endforeach()
target_link_libraries(hipmat_objects INTERFACE hipmat_core_objects)

get_target_property(objects hipmat_objects INTERFACE_LINK_LIBRARIES)
get_target_property(core_objects hipmat_core_objects INTERFACE_LINK_LIBRARIES)
list(APPEND objects ${core_objects})
list(FILTER objects INCLUDE REGEX TARGET_OBJECTS)
add_library(hipmat SHARED ${objects})
add_library(hipmat::hipmat ALIAS hipmat)
target_link_libraries(hipmat PUBLIC hipmat_petsc PRIVATE hipmat_backend)
target_include_directories(hipmat PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set(version_script ${PROJECT_SOURCE_DIR}/cmake/hipmat.map)
# A program that calls nothing of ours must still load the library, so the linker may not drop it.
target_link_options(hipmat PRIVATE LINKER:--version-script=${version_script} INTERFACE LINKER:--no-as-needed)
# PETSc closes its plugins when it ends, but a GPU runtime does not survive being unloaded.
target_link_options(hipmat PRIVATE LINKER:-z,nodelete)
if(NOT HIPMAT_SANITIZE)
  target_link_options(hipmat PRIVATE LINKER:-z,defs)
endif()
set_target_properties(hipmat PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                                        LINK_DEPENDS ${version_script} LINKER_LANGUAGE CXX)
