# The package is put together in build/python, from links to its sources.
set(package "${CMAKE_BINARY_DIR}/python/whisper_static")
file(MAKE_DIRECTORY "${package}/bin")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS whisper_static)  # it changes with its list of files
file(GLOB entries RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/whisper_static" whisper_static/*)
list(REMOVE_ITEM entries __pycache__)
foreach(entry IN LISTS entries)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/whisper_static/${entry}" "${package}/${entry}" SYMBOLIC)
endforeach()
file(CREATE_LINK "${CMAKE_BINARY_DIR}/bin/whisper_static_eval" "${package}/bin/whisper_static_eval" SYMBOLIC)

file(GENERATE OUTPUT "${package}/_built.py" CONTENT "LIBTORCH_VERSION = \"${WS_TORCH_VERSION}\"
TORCH_IS_PYTHONS = $<IF:$<BOOL:${WS_PYTHON_TORCH}>,True,False>
")

nanobind_add_module(ws_python NB_SUPPRESS_WARNINGS NB_DOMAIN whisper_static
                    evaluation.cpp module.cpp options.cpp results.cpp transcriber.cpp)
target_link_libraries(ws_python PRIVATE ws_options ws_shared)
set_target_properties(ws_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package}")
add_dependencies(ws_python whisper_static_eval)
