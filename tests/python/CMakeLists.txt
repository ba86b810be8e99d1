find_python_package(torch_folder torch)
if(NOT torch_folder)  # as in the CUDA environment
  message(NOTICE "${Python_EXECUTABLE} has no torch, so the Python module's tests are left out")
  return()
endif()

foreach(name evaluate_test generate_test process_test stubs_test transcribe_test)
  add_test(NAME python_${name} COMMAND Python::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/${name}.py")
  set_tests_properties(python_${name} PROPERTIES LABELS python_test TIMEOUT 900
                       ENVIRONMENT "PYTHONPATH=${CMAKE_BINARY_DIR}/python")
endforeach()
