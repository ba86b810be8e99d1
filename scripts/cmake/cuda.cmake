# The CUDA language, and ws_torch_cuda: ATen's CUDA half with the runtime that it uses.
find_library(WS_C10_CUDA c10_cuda ${WS_TORCH_SEARCH})
find_library(WS_TORCH_CUDA torch_cuda ${WS_TORCH_SEARCH})
ws_need("a LibTorch with CUDA (${WS_TORCH_CPU} has none)" WS_C10_CUDA AND WS_TORCH_CUDA)
if(NOT DEFINED ENV{CUDACXX})
  find_program(CMAKE_CUDA_COMPILER nvcc PATHS /usr/local/cuda/bin)
  ws_need(nvcc CMAKE_CUDA_COMPILER)
endif()
ws_stop_if_missing()

# For the GPUs of this machine, or else for all from Turing on. Those without code of their own compile sm_90's PTX.
if(NOT CMAKE_CUDA_ARCHITECTURES AND DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES "$ENV{CUDAARCHS}" CACHE STRING "The GPUs to compile for, as in 75;90")
elseif(NOT CMAKE_CUDA_ARCHITECTURES)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader OUTPUT_VARIABLE listed ERROR_QUIET)
  string(REPLACE "." "" listed "${listed}")
  string(REPLACE "\n" ";" architectures "${listed}")
  list(FILTER architectures INCLUDE REGEX "^(75|8[0-9]|90|1[0-2][0-9])$")
  list(REMOVE_DUPLICATES architectures)
  if(NOT architectures)
    set(architectures 75-real 80-real 86-real 89-real 90 100-real 120-real)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "The GPUs to compile for, as in 75;90")
endif()
string(REGEX MATCHALL "[0-9]+" WS_CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")
if(NOT WS_CUDA_ARCHITECTURES)
  message(FATAL_ERROR "CMAKE_CUDA_ARCHITECTURES must list numbers, as in 75;90, not ${CMAKE_CUDA_ARCHITECTURES}")
endif()
list(SORT WS_CUDA_ARCHITECTURES COMPARE NATURAL)
list(JOIN WS_CUDA_ARCHITECTURES "," WS_CUDA_ARCHITECTURES)

if(NOT CMAKE_CUDA_HOST_COMPILER)
  set(CMAKE_CUDA_HOST_COMPILER "${CMAKE_CXX_COMPILER}")
endif()
set(CMAKE_CUDA_RUNTIME_LIBRARY None)  # CUDA::cudart, which is LibTorch's, and not a static second copy
enable_language(CUDA)
set(CMAKE_CUDA_FLAGS_RELEASE "-O2 -DNDEBUG")
# Spelled out, because CMake before 3.25.2 does not know that nvcc has C++20.
target_compile_options(ws_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;-Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers>"
  "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${WS_WERROR}>>:--Werror=all-warnings;-Xcompiler=-Werror>")
set(CMAKE_CUDA_STANDARD_REQUIRED OFF)

# pip's torch brings NVIDIA's libraries in folders beside its own. A process holds one copy of each, and cuBLAS needs
# the cuBLASLt of its own release, so link to those and not to the toolkit's.
string(REGEX MATCH "^[0-9]+" major "${CMAKE_CUDA_COMPILER_VERSION}")
get_filename_component(site_packages "${WS_TORCH_CUDA}/../../.." ABSOLUTE)
file(GLOB pip_libraries "${site_packages}/nvidia/*/lib")
file(GLOB pip_includes "${site_packages}/nvidia/*/include")
if(pip_libraries)
  foreach(library cudart cublas cublasLt)
    find_file(CUDA_${library}_LIBRARY lib${library}.so.${major} PATHS ${pip_libraries} NO_DEFAULT_PATH)
    if(NOT CUDA_${library}_LIBRARY)
      message(FATAL_ERROR "nvcc is of CUDA ${major}, but ${site_packages}/nvidia has no lib${library}.so.${major}: "
                          "use a torch and an nvcc of the same major version")
    endif()
  endforeach()
endif()
find_package(CUDAToolkit REQUIRED)

add_library(ws_torch_cuda INTERFACE)
target_link_libraries(ws_torch_cuda INTERFACE "${WS_TORCH_CUDA}" "${WS_C10_CUDA}" ws_torch CUDA::cudart)
foreach(folder ${pip_includes})  # for the headers that a small toolkit lacks
  target_compile_options(ws_torch_cuda INTERFACE "-idirafter${folder}")
endforeach()
