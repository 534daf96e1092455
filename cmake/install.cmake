# What `cmake --install` and CPack give.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/cuberef)
# CMake pads a search path that it will rewrite with an empty entry, which means the working directory. So whatever
# is installed is linked with its final path.
set(final_path BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON INSTALL_RPATH)
set_target_properties(cuberef cuberef_c PROPERTIES ${final_path} $ORIGIN)
set_target_properties(cuberef_c PROPERTIES EXPORT_NAME c)
install(TARGETS cuberef cuberef_c EXPORT cuberef INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(TARGET cuberef_cli)
  file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  add_executable(cuberef_installed $<TARGET_OBJECTS:cuberef_cli>)
  target_link_libraries(cuberef_installed PRIVATE cuberef_internal)
  add_dependencies(cuberef_installed cuberef_cli)
  set_target_properties(
    cuberef_installed PROPERTIES OUTPUT_NAME cuberef RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/to_install
                                 EXPORT_NAME command LINKER_LANGUAGE CXX ${final_path} $ORIGIN/${to_libraries})
  install(TARGETS cuberef_installed EXPORT cuberef)
endif()
install(DIRECTORY include/cuberef TYPE INCLUDE)
install(FILES LICENSE README.md DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/cuberef)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/cuberef)

# The libraries' own dependencies are private, so the targets are the whole of the package's configuration.
install(EXPORT cuberef NAMESPACE cuberef:: FILE cuberefConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(cuberefConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/cuberefConfigVersion.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(library IN ITEMS cuberef cuberef_c)
  configure_file(cmake/library.pc.in ${library}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${library}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SOURCE_GENERATOR "")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The cuberef authors")
  set(CPACK_PACKAGE_VENDOR "The cuberef authors")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libdlpack-dev)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  include(CPack)
endif()
