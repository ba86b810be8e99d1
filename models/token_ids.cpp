#include "models/token_ids.h"

#include <sstream>

#include "models/json_file.h"

namespace ws {
namespace {

using nlohmann::json;

// In the order of their ids. Only the vocabulary of large-v3 has the last one.
constexpr char kLanguages[] =
    "en zh de es ru ko fr ja pt tr pl ca nl ar sv it id hi fi vi he uk el ms cs ro da hu ta no th ur hr bg lt la mi ml "
    "cy sk te fa lv bn sr az sl kn et mk br eu is hy ne mn bs kk sq sw gl mr pa si km sn yo so af oc ka be tg sd gu am "
    "yi lo uz fo ht ps tk nn mt sa lb my bo tl mg as tt haw ln ha ba jw su yue";

}  // namespace

json ids_in_tokenizer_json(const std::filesystem::path& folder) {
  json ids = json::object();
  if (!exists(folder / "tokenizer.json")) return ids;
  parse_json_file(folder / "tokenizer.json", [&](const json& tokenizer) {
    for (const json& token : tokenizer.at("added_tokens")) ids[token.at("content").get<std::string>()] = token.at("id");
  });
  return ids;
}

json ids_of_openai_vocabulary(int64_t size) {
  json ids = json::object();
  if (size < kEnglishVocabulary || size > kLargeV3Vocabulary) return ids;
  int32_t next = size == kEnglishVocabulary ? 50256 : 50257;
  std::istringstream names(std::string("endoftext startoftranscript ") + kLanguages +
                           " translate transcribe startoflm startofprev nospeech notimestamps");
  for (std::string name; names >> name;) {
    if (name != "yue" || size == kLargeV3Vocabulary) ids["<|" + name + "|>"] = next++;
  }
  return ids;
}

}  // namespace ws
