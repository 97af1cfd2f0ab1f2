heddle_gtest(support_test SOURCES parallel_test.cpp settings_test.cpp text_test.cpp USES heddle_support)
heddle_test(unit.support COMMAND support_test)
