#include "csrc/text/script.h"

#include <gmock/gmock.h>

namespace ws {
namespace {

TEST(Script, ConvertsEitherWayAndLeavesOtherTextAlone) {
  EXPECT_EQ(to_script("這個問題, OK 語言 😀", Script::kSimplified), "这个问题, OK 语言 😀");
  EXPECT_EQ(to_script("这个问题, OK 語言 😀", Script::kTraditional), "這個問題, OK 語言 😀");
  EXPECT_EQ(to_script("", Script::kSimplified), "");
}

TEST(Script, PiecesAreReadInTheirContext) {
  std::vector<std::string> pieces = {" 😀", "头", "发", "", "和", "发", "展"};
  to_script(pieces, Script::kTraditional);
  EXPECT_THAT(pieces, testing::ElementsAre(" 😀", "頭", "髮", "", "和", "發", "展"));
}

}  // namespace
}  // namespace ws
