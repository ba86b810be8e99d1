#include "whisper_static/evaluation.h"

#include "csrc/datasets/dataset.h"
#include "csrc/text/error_rate.h"
#include "csrc/text/languages.h"
#include "csrc/text/normalizers.h"

namespace whisper_static {

struct DatasetReader::State {
  std::unique_ptr<ws::Dataset> dataset;
  std::unique_ptr<ws::ClipReader> clips = dataset->read();
};

DatasetReader::DatasetReader(const DatasetOptions& options, bool references)
    : state_(std::make_unique<State>(references ? ws::open_dataset(options) : ws::open_audio(options))) {}

DatasetReader::~DatasetReader() = default;

int64_t DatasetReader::size() const { return state_->dataset->size(); }

const std::vector<std::string>& DatasetReader::notes() const { return state_->dataset->notes(); }

std::optional<int> DatasetReader::max_length() const { return state_->dataset->usual_max_length(); }

std::optional<Clip> DatasetReader::next() {
  std::optional<Clip> clip = state_->clips->next();
  if (!clip) return clip;
  if (!state_->dataset->locale().empty()) clip->locale = state_->dataset->locale();
  clip->locale = ws::find_language_code(clip->locale).value_or(clip->locale);
  return clip;
}

Score& Score::operator+=(const Score& other) {
  word_errors += other.word_errors;
  reference_words += other.reference_words;
  character_errors += other.character_errors;
  reference_characters += other.reference_characters;
  return *this;
}

double Score::wer() const { return ws::ErrorCounts{word_errors, reference_words}.percent(); }

double Score::cer() const { return ws::ErrorCounts{character_errors, reference_characters}.percent(); }

struct Scorer::State : ws::Normalizers {
  using Normalizers::Normalizers;
};

Scorer::Scorer(const Transcriber& model, const std::string& normalizer, Task task)
    : state_(std::make_unique<State>(ws::parse_normalizer_kind(normalizer), task == Task::kTranslate, model.folder())) {
}

Scorer::~Scorer() = default;

Score Scorer::score(const std::string& reference, const std::string& transcript, const std::string& language) const {
  const ws::Normalizer& normalize = state_->of(language);
  const std::string wanted = normalize(reference);
  const std::string got = normalize(transcript);
  const ws::ErrorCounts words = ws::word_errors(wanted, got);
  const ws::ErrorCounts characters = ws::character_errors(wanted, got);
  return {words.errors, words.reference_length, characters.errors, characters.reference_length};
}

}  // namespace whisper_static
