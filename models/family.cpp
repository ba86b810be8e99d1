#include "models/family.h"

#include "models/fail.h"
#include "models/json_file.h"

namespace ws {

Family family_of(const std::filesystem::path& folder) {
  const auto file = folder / "config.json";
  const std::string type =
      parse_json_file(file, [](const nlohmann::json& json) { return json.value("model_type", ""); });
  if (type == "whisper") return Family::kWhisper;
  if (type == "wav2vec2") return Family::kWav2Vec2;
  fail(file.string(), ": the model type is '", type, "', not 'whisper' or 'wav2vec2'");
}

}  // namespace ws
