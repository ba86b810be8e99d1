ws_test(plan_test SOURCES cache_test.cpp load_test.cpp probe_test.cpp LIBRARIES ws_plan ws_hub)
ws_test(ctc_probe_test SOURCES ctc_probe_test.cpp LIBRARIES ws_plan ws_hub LABEL plan_test)
