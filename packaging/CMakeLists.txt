# `cmake --install`, and the .deb and tarball that `cpack` makes of it.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/hipmat)

# hipmat serves one PETSc only, so both package files name that PETSc and its MPI outright.
set_target_properties(hipmat_petsc PROPERTIES EXPORT_NAME petsc)
install(TARGETS hipmat hipmat_petsc EXPORT hipmat)
install(EXPORT hipmat NAMESPACE hipmat:: FILE hipmatConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(hipmatConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/hipmatConfigVersion.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_SOURCE_DIR}/include/hipmat.h TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)

file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" pc_to_prefix ${pc_to_prefix})
file(RELATIVE_PATH prefix_to_lib ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH prefix_to_include ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM HIPMAT_PETSC_INCLUDES PREPEND -I OUTPUT_VARIABLE petsc_cflags)
list(TRANSFORM HIPMAT_PETSC_LIBRARIES REPLACE "^(.*)/lib([^/]*)[.]so$" "-L\\1 -Wl,-rpath,\\1 -l\\2"
     OUTPUT_VARIABLE petsc_libs)
list(JOIN petsc_cflags " " petsc_cflags)
list(JOIN petsc_libs " " petsc_libs)
configure_file(hipmat.pc.in hipmat.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/hipmat.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_CONTACT "The hipmat developers")
  set(CPACK_PACKAGE_FILE_NAME
      hipmat-${PROJECT_VERSION}-${HIPMAT_BACKEND}-petsc${HIPMAT_PETSC_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_PACKAGE_SECTION math)
  # Dependencies can be worked out only where they all come from Debian's packages.
  if(HIPMAT_PETSC_PREFIX MATCHES "^/usr/lib/petsc" AND NOT HIPMAT_BACKEND STREQUAL nvidia)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  endif()
  include(CPack)
endif()
