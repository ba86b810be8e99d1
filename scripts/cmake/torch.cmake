# ws_torch: ATen and c10, from a conda environment or from the torch folder of a pip installation.
# TorchConfig.cmake would also ask for protobuf, MKL and Kineto, none of which our code touches.
set(WS_TORCH_SEARCH "")
if(WS_PYTHON_TORCH)  # a process has room for one LibTorch
  set(WS_TORCH_SEARCH PATHS "${WS_PYTHON_TORCH}" PATH_SUFFIXES include lib NO_DEFAULT_PATH)
endif()
find_path(WS_ATEN_INCLUDE ATen/core/Tensor.h ${WS_TORCH_SEARCH})
find_library(WS_C10 c10 ${WS_TORCH_SEARCH})
find_library(WS_TORCH_CPU torch_cpu ${WS_TORCH_SEARCH})

# LibTorch's Linux builds have had the C++11 ABI since 2.7, so only its version needs checking.
set(header "${WS_ATEN_INCLUDE}/torch/headeronly/version.h")
if(NOT WS_ATEN_INCLUDE OR NOT WS_C10 OR NOT WS_TORCH_CPU)
  list(APPEND WS_MISSING "LibTorch 2.10+")
elseif(NOT EXISTS "${header}")
  list(APPEND WS_MISSING "LibTorch 2.10+ (${WS_TORCH_CPU} is older)")
else()
  file(READ "${header}" text)
  string(REGEX REPLACE ".*TORCH_VERSION_MAJOR ([0-9]+).*TORCH_VERSION_MINOR ([0-9]+).*" "\\1.\\2" WS_TORCH_VERSION "${text}")
  message(STATUS "LibTorch ${WS_TORCH_VERSION}: ${WS_TORCH_CPU}")
endif()

add_library(ws_torch INTERFACE)
target_include_directories(ws_torch SYSTEM INTERFACE "${WS_ATEN_INCLUDE}")
target_link_libraries(ws_torch INTERFACE "${WS_TORCH_CPU}" "${WS_C10}")
target_compile_definitions(ws_torch INTERFACE _GLIBCXX_USE_CXX11_ABI=1)
# An RPATH, unlike a RUNPATH, outranks LD_LIBRARY_PATH, where another version of the same libraries may be.
target_link_options(ws_torch INTERFACE LINKER:--disable-new-dtags)
