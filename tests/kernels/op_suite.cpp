#include "tests/kernels/op_suite.h"

namespace ws::test {
namespace {

std::vector<Subject> fp32_subjects() {
  std::vector<Subject> all = subjects();
  std::erase_if(all, [](const Subject& subject) { return subject.precision != Precision::kFp32; });
  return all;
}

}  // namespace

// A program for a GPU has no subjects on a machine without one.
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(OpTest);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(SearchTest);

INSTANTIATE_TEST_SUITE_P(Ops, OpTest, ::testing::ValuesIn(subjects()), [](const auto& info) {
  return info.param.name + "_" + std::string(name(info.param.precision));
});

INSTANTIATE_TEST_SUITE_P(Ops, SearchTest, ::testing::ValuesIn(fp32_subjects()),
                         [](const auto& info) { return info.param.name; });

}  // namespace ws::test
