# The headers, and what find_package(whisper_static) reads.
include(CMakePackageConfigHelpers)

set_target_properties(ws_shared PROPERTIES
  EXPORT_NAME whisper_static SOVERSION "${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}")
target_compile_features(ws_shared INTERFACE cxx_std_20)
target_include_directories(ws_shared INTERFACE "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")

# A program built by an older compiler links to its own libstdc++, and has to run with the one beside our dependencies.
target_link_options(ws_shared INTERFACE "$<INSTALL_INTERFACE:LINKER:--allow-shlib-undefined>")
get_filename_component(folder "${WS_CXX_LIBRARY}" DIRECTORY)
if(NOT folder MATCHES "^(/usr)?/lib" AND EXISTS "${folder}/libstdc++.so.6")
  target_link_options(ws_shared INTERFACE "$<INSTALL_INTERFACE:LINKER:-rpath,${folder}>")
endif()

set(destination "${CMAKE_INSTALL_LIBDIR}/cmake/whisper_static")
set(version_file "${CMAKE_BINARY_DIR}/install/whisper_static-config-version.cmake")
write_basic_package_version_file("${version_file}" COMPATIBILITY SameMinorVersion)
install(FILES "${version_file}" DESTINATION "${destination}")
install(EXPORT whisper_static NAMESPACE whisper_static:: FILE whisper_static-targets.cmake DESTINATION "${destination}")
install(FILES "${CMAKE_CURRENT_LIST_DIR}/whisper_static-config.cmake" DESTINATION "${destination}")
install(DIRECTORY include/whisper_static TYPE INCLUDE)
