ws_library(ws_graphs SOURCES cpu_stream.cpp host_limits.cpp thread_team.cpp PUBLIC Threads::Threads)

if(WS_CUDA)
  ws_library(ws_cuda_graphs SOURCES cuda_stream.cpp PUBLIC ws_graphs PRIVATE ws_torch_cuda)
endif()
