# Python and nanobind, and WS_PYTHON_TORCH: that Python's torch package, if it brings a LibTorch of its own.
ws_need_package("Python 3.11+ with its headers" Python 3.11 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  return()
endif()

# find_python_package(variable name): its folder, or nothing. -E undoes pip's build isolation, which hides packages.
function(find_python_package variable name)
  foreach(flag -B -E)
    execute_process(
      COMMAND "${Python_EXECUTABLE}" ${flag} -c "import importlib.util; print(importlib.util.find_spec('${name}').origin)"
      OUTPUT_VARIABLE origin OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    get_filename_component(folder "${origin}" DIRECTORY)
    if(folder)
      break()
    endif()
  endforeach()
  set(${variable} "${folder}" PARENT_SCOPE)
endfunction()

find_python_package(folder nanobind)
ws_need_package(nanobind nanobind AT_LEAST 2.12 CONFIG HINTS "${folder}/cmake")

find_python_package(folder torch)
if(folder AND EXISTS "${folder}/include/ATen")  # conda-forge's has none, and shares the environment's LibTorch
  set(WS_PYTHON_TORCH "${folder}")
endif()

# A system's Python gets the system's libstdc++ with NumPy, and that can be too old for an environment's libraries.
if(WS_CXX_LIBRARY)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c "import ctypes; ctypes.CDLL('libstdc++.so.6'); ctypes.CDLL('${WS_CXX_LIBRARY}')"
    RESULT_VARIABLE failed ERROR_QUIET)
  ws_need("a Python that can load these libraries (${Python_EXECUTABLE} cannot)" NOT failed)
endif()
