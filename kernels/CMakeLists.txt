ws_library(ws_kernels
  SOURCES aten_threads.cpp
          backend.cpp devices.cpp gpu_driver.cpp memory.cpp reference/attention.cpp reference/beams.cpp
          reference/choice.cpp reference/layers.cpp reference/plan_rows.cpp search/sequences.cpp self_check.cpp
          self_check/probes.cpp self_check/verdicts.cpp
  PUBLIC ws_graphs ws_torch)
target_link_libraries(ws_kernels PRIVATE ${CMAKE_DL_LIBS})

if(WS_FUSED_CPU)
  # The inner CPU kernels, without Torch. Contraction is off because Highway's explicit FMAs define the rounding.
  ws_library(ws_cpu_kernels
    SOURCES cpu/cross_kernels.cpp cpu/encoder_kernels.cpp cpu/isa.cpp cpu/product_kernels.cpp
            cpu/search_kernels.cpp cpu/self_attention_kernels.cpp
    PRIVATE hwy::hwy)
  # Unrolled and instrumented, one file would compile for many minutes.
  target_compile_options(ws_cpu_kernels PRIVATE $<IF:$<CONFIG:Sanitize>,-O1,-O3> -ffp-contract=off)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64 AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    target_compile_options(ws_cpu_kernels PRIVATE -fno-schedule-insns)  # else it hoists loads until the tile spills
  endif()

  target_sources(ws_kernels PRIVATE cpu/attention_ops.cpp cpu/conv_ops.cpp cpu/linear_ops.cpp cpu/mel_ops.cpp
                                    cpu/search_ops.cpp)
  target_link_libraries(ws_kernels PUBLIC ws_cpu_kernels)
endif()

if(WS_CUDA)
  target_sources(ws_kernels PRIVATE cuda/cublas_products.cpp cuda/device.cpp cuda/nvidia_libraries.cpp)
  target_link_libraries(ws_kernels PRIVATE ws_cuda_graphs ws_cuda_ops ws_torch_cuda CUDA::cublasLt)
  set_source_files_properties(cuda/device.cpp PROPERTIES COMPILE_DEFINITIONS
                              "WS_CUDA_ARCHITECTURES=${WS_CUDA_ARCHITECTURES}")
endif()

add_subdirectory(cuda)
