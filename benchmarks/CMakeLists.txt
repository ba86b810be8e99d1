add_executable(whisper_static_bench ceilings.cpp model_benchmark.cpp recorder.cpp)
target_link_libraries(whisper_static_bench PRIVATE ws_plan ws_audio ws_datasets ws_hub hwy::hwy fmt::fmt benchmark::benchmark)

add_executable(whisper_static_plan_check plan_check.cpp)
target_link_libraries(whisper_static_plan_check PRIVATE ws_plan ws_datasets ws_hub fmt::fmt)

add_executable(whisper_static_api_latency api_latency.cpp)
target_link_libraries(whisper_static_api_latency PRIVATE ws_options ws_transcribe ws_work_list)

add_subdirectory(gpu_check)
