#include "core/base/files.h"
#include "core/base/json_file.h"
#include "data/vocabulary/vocabularies.h"

namespace attend {
namespace {

constexpr FileFormat kVocabularyFormat{"attend-vocabulary", 2};
constexpr const char* kTableFile = "vocabulary.json";
constexpr std::string_view kSentencePiece = "sentencepiece";

std::optional<Segmenter> load_segmenter(const Json& entry, const fs::path& folder) {
  if (entry.is_null()) return {};
  const auto type = entry.at("type").get<std::string>();
  if (type != kSentencePiece) {
    throw InputError("{} has a segmenter of type '{}', and this attend knows '{}': upgrade attend",
                     folder / kTableFile, type, kSentencePiece);
  }
  const fs::path file = folder / entry.at("file").get<std::string>();
  return Segmenter(read_file(file), file);
}

// Version 1 had two vocabularies as one table, of which the first `target_size` pieces were the
// target's.
void migrate_target_size(Json& json, const fs::path& file) {
  if (!json.contains("target_size")) return;
  const Json pieces = json.at("pieces");
  const auto size = json.at("target_size").get<int64_t>();
  if (size < 0 || size > std::ssize(pieces))
    throw InputError("{} is damaged: its target_size is {}", file, size);
  json["target"]["pieces"] = Json(pieces.begin(), pieces.begin() + size);
}

Vocabulary read_side(const Json& json, const Json& segmenter, const fs::path& folder) {
  Vocabulary::Parts parts{
      .pieces = json.at("pieces"),
      .segmenter = load_segmenter(segmenter, folder),
      .added_tokens = json.value("added_tokens", std::vector<std::string>()),
      .language_tokens = json.value("language_tokens", std::vector<std::string>())};
  if (json.contains("replacements")) json.at("replacements").get_to(parts.replacements);
  for (const auto& [name, id] :
       {std::pair("end", &parts.special.end), {"unknown", &parts.special.unknown}}) {
    *id = json.at("special_ids").at(name);
    if (*id >= 0 && *id < std::ssize(parts.pieces)) continue;
    throw InputError("{} is damaged: the id '{}' is {}, but there are {} pieces",
                     folder / kTableFile, name, *id, parts.pieces.size());
  }
  return Vocabulary(std::move(parts));
}

Json table_of(const Vocabulary& side) {
  return {{"special_ids", {{"end", side.end_id()}, {"unknown", side.unknown_id()}}},
          {"pieces", side.pieces()}};
}

}  // namespace

Vocabularies Vocabularies::load(const fs::path& folder) {
  const fs::path file = folder / kTableFile;
  if (!fs::exists(file)) {
    throw InputError("{} has no {}: expected prepared data, a run or a model", folder, kTableFile);
  }
  return read_json_file(file, kVocabularyFormat, [&](Json json) {
    migrate_target_size(json, file);
    const Json segmenters = json.at("segmenters");
    const Vocabulary source = read_side(json, segmenters.at("source"), folder);
    const Json of_target = json.value("target", Json::object());  // what differs from the source
    if (of_target.empty() && segmenters.at("target") == segmenters.at("source"))
      return Vocabularies(source);
    json.update(of_target);
    return Vocabularies(source, read_side(json, segmenters.at("target"), folder),
                        of_target.contains("pieces") ? Tables::kSeparate : Tables::kShared);
  });
}

std::vector<std::string> Vocabularies::save(const fs::path& folder) const {
  std::vector<std::string> files;
  Json content = table_of(source());
  for (const Side side : kSides) {
    const std::optional<Segmenter>& segmenter = sides_[side].segmenter();
    const std::string file = fmt::format("{}.model", is_joint() ? kSentencePiece : name_of(side));
    content["segmenters"][name_of(side)] =
        segmenter ? Json{{"type", kSentencePiece}, {"file", file}} : Json();
    if (!segmenter || std::ranges::count(files, file) > 0) continue;
    replace_file(folder / file, segmenter->model());
    files.push_back(file);
  }
  if (are_separate()) content["target"] = table_of(target());
  const auto add_field = [&](const char* name, auto Vocabulary::Parts::* field) {
    if (!(source().parts().*field).empty()) content[name] = source().parts().*field;
    if (target().parts().*field != source().parts().*field)
      content["target"][name] = target().parts().*field;
  };
  add_field("added_tokens", &Vocabulary::Parts::added_tokens);
  add_field("language_tokens", &Vocabulary::Parts::language_tokens);
  add_field("replacements", &Vocabulary::Parts::replacements);
  const bool needs_version_2 = content.contains("target") || content.contains("language_tokens") ||
                               content.contains("replacements");
  // The lowest version that holds it, for the programs of others that read these files.
  const FileFormat format{kVocabularyFormat.name, needs_version_2 ? 2 : 1};
  replace_file(folder / kTableFile, to_text(format.stamp(content)));
  files.emplace_back(kTableFile);
  return files;
}

}  // namespace attend
