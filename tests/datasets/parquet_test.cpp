#include <arrow/io/memory.h>
#include <arrow/memory_pool.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>
#include <sys/wait.h>
#include <unistd.h>

#include <random>

#include "tests/datasets/fixture.h"
#include "tests/support/mock_hub.h"

namespace ws::test {
namespace {

using parquet::schema::GroupNode;
using parquet::schema::PrimitiveNode;
using Cells = std::vector<std::optional<std::string>>;

struct Column {
  std::string name;  // "audio.bytes" is a field of the struct "audio". Such fields must be adjacent.
  Cells cells;
  bool is_binary = false;
};

std::shared_ptr<GroupNode> schema_of(const std::vector<Column>& columns) {
  constexpr auto kOptional = parquet::Repetition::OPTIONAL;
  parquet::schema::NodeVector top, fields;
  for (size_t i = 0; i < columns.size(); ++i) {
    const size_t dot = columns[i].name.find('.');
    const auto type = columns[i].is_binary ? parquet::LogicalType::None() : parquet::LogicalType::String();
    const auto leaf = PrimitiveNode::Make(columns[i].name.substr(dot + 1), kOptional, type, parquet::Type::BYTE_ARRAY);
    (dot == std::string::npos ? top : fields).push_back(leaf);
    if (!fields.empty() && (i + 1 == columns.size() || columns[i + 1].name.find('.') == std::string::npos)) {
      top.push_back(GroupNode::Make(columns[i].name.substr(0, dot), kOptional, std::exchange(fields, {})));
    }
  }
  return std::static_pointer_cast<GroupNode>(GroupNode::Make("schema", parquet::Repetition::REQUIRED, top));
}

std::string parquet_file(const std::vector<Column>& columns, size_t rows_per_group = 2) {
  const auto sink = arrow::io::BufferOutputStream::Create().ValueOrDie();
  const auto properties = parquet::WriterProperties::Builder().compression(parquet::Compression::SNAPPY)->build();
  const auto writer = parquet::ParquetFileWriter::Open(sink, schema_of(columns), properties);
  const size_t rows = columns.front().cells.size();
  for (size_t start = 0; start < rows; start += rows_per_group) {
    parquet::RowGroupWriter* group = writer->AppendRowGroup();
    for (const Column& column : columns) {
      auto* values = static_cast<parquet::ByteArrayWriter*>(group->NextColumn());
      for (size_t row = start; row < std::min(rows, start + rows_per_group); ++row) {
        const std::string cell = column.cells[row].value_or("");
        const parquet::ByteArray value{std::string_view(cell)};
        const auto level = static_cast<int16_t>(values->descr()->max_definition_level() - (column.cells[row] ? 0 : 1));
        values->WriteBatch(1, &level, nullptr, &value);
      }
    }
  }
  writer->Close();
  return sink->Finish().ValueOrDie()->ToString();
}

// Rows `first` to `last` in the hub's layout. Row N has the text "N" and N samples.
std::string hub_shard(int first, int last, const char* text_column = "sentence", size_t rows_per_group = 2) {
  Cells bytes, paths, texts;
  for (int row = first; row <= last; ++row) {
    bytes.emplace_back(silence(row));
    paths.emplace_back(std::to_string(row) + ".wav");
    texts.emplace_back(std::to_string(row));
  }
  return parquet_file({{"audio.bytes", bytes, true}, {"audio.path", paths}, {text_column, texts}}, rows_per_group);
}

void expect_rows_up_to(int last, const DatasetOptions& options) {
  const std::vector<Clip> clips = clips_of(options);
  ASSERT_EQ(clips.size(), last);
  for (int row = 1; row <= last; ++row) {
    EXPECT_EQ(clips[row - 1].text, std::to_string(row));
    EXPECT_EQ(clips[row - 1].audio_filepath, std::to_string(row) + ".wav");
    EXPECT_EQ(load_samples(clips[row - 1]).size(), row);
  }
}

using Parquet = DatasetTest;

TEST_F(Parquet, AnyShardingGivesTheSameClips) {
  std::mt19937 random(6);
  for (int trial = 0; trial < 15; ++trial) {
    const std::string folder = "set" + std::to_string(trial);
    int rows = 0;
    for (int shard = 0; shard < 4; ++shard) {
      const int count = static_cast<int>(random() % 5) + (shard == 3 ? 1 : 0);
      write(folder + "/data/test-0000" + std::to_string(shard) + "-of-00004.parquet",
            hub_shard(rows + 1, rows + count, "text", 1 + random() % 4));
      rows += count;
    }
    write(folder + "/data/train-00000-of-00001.parquet", hub_shard(50, 51));
    expect_rows_up_to(rows, {path(folder)});
    const int limit = 1 + static_cast<int>(random() % 12);
    expect_rows_up_to(std::min(rows, limit), {.name = path(folder), .max_samples = limit});
  }
}

TEST_F(Parquet, NumberedShardsTakeTheNameOfTheirFolder) {
  write("test/0000.parquet", hub_shard(1, 2));
  write("test/0001.parquet", hub_shard(3, 3));
  write("validation/part-0.parquet", hub_shard(1, 1));
  expect_rows_up_to(3, {path()});
  expect_rows_up_to(3, {path("test")});
  expect_rows_up_to(1, {.name = path(), .split = "validation"});
}

TEST_F(Parquet, AudioMayBeBinaryOrAPath) {
  write("a.wav", silence(4));
  const Column text{"text", {"one", "two"}};
  const Cells paths = {"a.wav", std::nullopt};
  for (const std::vector<Column>& columns :
       std::vector<std::vector<Column>>{{{"audio", {silence(4), std::nullopt}, true}, text},
                                        {{"audio", paths}, text},
                                        {{"speech.bytes", Cells(2), true}, {"speech.path", paths}, text}}) {
    const std::vector<Clip> clips = clips_of({write("t.parquet", parquet_file(columns))});
    EXPECT_EQ(load_samples(clips[0]).size(), 4);
    EXPECT_THAT([&] { load_samples(clips[1]); }, testing::ThrowsMessage<std::runtime_error>(HasSubstr("t.parquet#2")));
  }
}

TEST_F(Parquet, MalformedFilesFailWhenOpened) {
  const auto error = [&](const std::string& file) { return error_of({write("t.parquet", file)}); };
  EXPECT_THAT(error(hub_shard(1, 3).substr(0, 200)), HasSubstr("t.parquet as Parquet"));
  EXPECT_THAT(error(hub_shard(1, 3, "words")), HasSubstr("It has: audio.bytes, audio.path, words"));
  EXPECT_THAT(error(parquet_file({{"path", {"a", "b"}}, {"text", {"x", std::nullopt}}})),
              HasSubstr("row 2: the text is null"));
  EXPECT_THAT(error(hub_shard(1, 0)), HasSubstr("t.parquet has no clips"));
}

TEST_F(Parquet, HoldsOneRowGroupOfAudioAtMost) {
  const std::string file = write("t.parquet", hub_shard(20000, 20199, "text", 5));
  constexpr int64_t kGroupBytes = 5 * 20200 * sizeof(float);
  const arrow::MemoryPool& pool = *arrow::system_memory_pool();
  const int64_t before = pool.bytes_allocated();
  int64_t most = 0;
  for (const auto reader = open_dataset({file})->read(); reader->next();) {
    most = std::max(most, pool.bytes_allocated() - before);
  }
  EXPECT_GT(most, kGroupBytes / 2);
  EXPECT_LT(most, 4 * kGroupBytes);  // A page is held compressed, decompressed and as a dictionary.
}

TEST_F(Parquet, AForkedChildCanRead) {
  const auto dataset = open_dataset({write("t.parquet", hub_shard(1, 4))});
  const auto count_samples = [&] {
    int samples = 0;
    for (const auto reader = dataset->read(); const auto clip = reader->next();)
      samples += std::ssize(load_samples(*clip));
    return samples;
  };
  const pid_t child = fork();
  if (child == 0) _exit(count_samples());
  EXPECT_EQ(count_samples(), 10);
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(WEXITSTATUS(status), 10);
}

TEST(HubDataset, HindiCommonVoiceUnderEitherConfigurationName) {
  for (const char* config : {"default", "hi"}) {
    MockHub hub;
    hub.add_dataset("regisss/common_voice_11_0_hi", config, "test", {hub_shard(1, 3), hub_shard(4, 5)});
    expect_rows_up_to(5, {"common_voice_hi"});
    hub.take_requests();
    const auto dataset = open_dataset({"common_voice_hi"});
    EXPECT_EQ(dataset->locale(), "hi");
    EXPECT_TRUE(dataset->is_common_voice());
    EXPECT_TRUE(hub.take_requests().empty());
  }
}

TEST(HubDataset, LibriSpeechSubsetsAreConfigurationsAndSplits) {
  MockHub hub;
  hub.add_dataset("openslr/librispeech_asr", "clean", "test", {hub_shard(1, 3, "text")});
  hub.add_dataset("openslr/librispeech_asr", "other", "validation", {hub_shard(1, 2, "text")});
  expect_rows_up_to(3, {"librispeech"});
  expect_rows_up_to(2, {.name = "librispeech", .split = "dev-other"});
  EXPECT_EQ(open_dataset({"librispeech"})->locale(), "en");
}

TEST(HubDataset, EveryFailureShowsTheDataDirWay) {
  MockHub hub;
  for (const std::string name : {"common_voice_hi", "common_voice_de", "librispeech"}) {
    EXPECT_THAT(error_of({name}), HasSubstr("--dataset " + name + " --data-dir"));
  }
  hub.add_dataset("regisss/common_voice_11_0_hi", "default", "test", {"not Parquet"});
  EXPECT_THAT(error_of({"common_voice_hi"}), testing::AllOf(HasSubstr("as Parquet"), HasSubstr("--data-dir")));
  EXPECT_THAT(error_of({.name = "common_voice_hi", .split = "nope"}), HasSubstr("--data-dir"));
}

}  // namespace
}  // namespace ws::test
