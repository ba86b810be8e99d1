include(GoogleTest)

add_compile_options(-O0)  # tests take longer to compile than to run

foreach(folder graphs kernels devices self_check models engine plan hub audio text output datasets eval cli gpu_check
               peers transcribe server tune convert ctc)
  add_subdirectory(${folder})
endforeach()
if(WS_PYTHON)
  add_subdirectory(python)
endif()
if(NOT WS_CUDA)  # with CUDA, the launchers are taken
  add_subdirectory(cuda_host)
endif()
