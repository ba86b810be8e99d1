# The CUDA kernels' own source, compiled as C++ over shim.h. The alignment check makes a misaligned 16-byte access the
# fault that it is on a GPU, the bounds check guards arrays within shared memory, and the bool check sees a flag that
# is still poisoned.
add_library(ws_cuda_host_kernels OBJECT ${WS_CUDA_KERNEL_SOURCES} planted_faults.cpp)
set_source_files_properties(${WS_CUDA_KERNEL_SOURCES} PROPERTIES LANGUAGE CXX)
target_link_libraries(ws_cuda_host_kernels PUBLIC ws_options)
target_compile_options(ws_cuda_host_kernels PRIVATE
  -O1 -g1 -include tests/cuda_host/shim.h -fno-strict-aliasing -Wno-unknown-pragmas
  -fsanitize=address,alignment,bool,bounds -fno-sanitize-address-use-after-scope -fno-sanitize-recover=all)

add_executable(cuda_host_test host_ops.cpp host_subjects.cpp instructions.cpp machine.cpp shim_test.cpp
                              wav2vec2_test.cpp whisper_test.cpp)
target_link_libraries(cuda_host_test PRIVATE ws_cuda_host_kernels ws_cuda_ops ws_op_suite ws_engine ws_audio ws_hub
                                             ws_text GTest::gmock GTest::gtest_main)
target_link_options(cuda_host_test PRIVATE -fsanitize=address,undefined)
target_compile_definitions(cuda_host_test PRIVATE WS_SOURCE_DIR="${WS_ROOT}")
set_source_files_properties(host_ops.cpp host_subjects.cpp shim_test.cpp whisper_test.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_target_properties(cuda_host_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/tests/bin")

# In a few shards, since starting LibTorch under the sanitizer takes longer than most tests.
set(shards 4)
foreach(shard RANGE 1 ${shards})
  math(EXPR index "${shard} - 1")
  add_test(NAME cuda_host_${shard} COMMAND cuda_host_test --gtest_brief=1)
  set_tests_properties(cuda_host_${shard} PROPERTIES LABELS cuda-host
                       ENVIRONMENT "GTEST_TOTAL_SHARDS=${shards};GTEST_SHARD_INDEX=${index}")
endforeach()
