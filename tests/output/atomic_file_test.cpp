#include "csrc/output/atomic_file.h"

#include <gmock/gmock.h>

#include "tests/support/files.h"

namespace ws::output {
namespace {

namespace fs = std::filesystem;

TEST(AtomicFile, TheOldFileStaysUntilTheNewIsWhole) {
  const test::TempDir folder;
  const fs::path path = folder.write(std::string(251, 'a') + ".txt", "old");
  for (const bool finishes : {false, true}) {
    {
      AtomicFile file(path);
      file.write(std::string(100'000, 'n'));
      EXPECT_EQ(test::read_file(path), "old");
      if (finishes) file.publish();
    }
    EXPECT_EQ(fs::file_size(path), finishes ? 100'000 : 3);
    EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
  }
}

TEST(AtomicFile, MakesFoldersAndNamesWhatIsInTheWay) {
  const test::TempDir folder;
  AtomicFile(folder.path() / "a/b/c.txt").publish();
  EXPECT_TRUE(fs::exists(folder.path() / "a/b/c.txt"));
  for (const char* name : {"a/b", "a/b/c.txt/d.txt"}) {
    EXPECT_THAT([&] { AtomicFile(folder.path() / name).publish(); },
                testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr((folder.path() / "a/b").string())));
  }
}

}  // namespace
}  // namespace ws::output
