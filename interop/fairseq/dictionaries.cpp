#include "interop/fairseq/dictionaries.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/base/files.h"
#include "core/base/utf8.h"
#include "interop/foreign_tensors.h"

namespace attend {
namespace {

// The stored paths are those of the machine that trained it.
fs::path beside(const fs::path& file, std::string_view stored_path) {
  return file.parent_path() / fs::path(stored_path).filename();
}

// As the task translation_multi_simple_epoch lists them, which M2M-100 was trained with.
std::vector<std::string> languages_of(const fs::path& file, const FairseqOptions& task) {
  std::vector<std::string> languages = task.list("langs");
  if (const std::string_view list = task["lang_dict"].text; !list.empty()) {
    const std::string text = fs::exists(beside(file, list)) ? read_file(beside(file, list)) : "";
    languages.clear();
    for_each_word(text, [&](std::string_view language) { languages.emplace_back(language); });
  } else if (languages.empty()) {
    std::set<std::string> sorted;
    for (const std::string& pair : task.list("lang_pairs"))
      sorted.insert({pair.substr(0, pair.find('-')), pair.substr(pair.find('-') + 1)});
    languages.assign(sorted.begin(), sorted.end());
  }
  return languages;
}

fs::path dictionary_beside(const fs::path& file, const FairseqOptions& task, Side side,
                           std::span<const std::string> languages) {
  std::vector<std::string> names{
      fmt::format("dict.{}.txt", task[fmt::format("{}_lang", name_of(side))].text), "dict.txt"};
  // A multilingual task has one dictionary, under its own name or under each language's.
  for (const std::string& language : languages)
    names.push_back(fmt::format("dict.{}.txt", language));
  if (const std::string_view fixed = task["fixed_dictionary"].text; !fixed.empty())
    names.front() = fixed;
  for (const std::string& name : names) {
    if (fs::exists(beside(file, name))) return beside(file, name);
  }
  throw InputError("{} has no {} beside it: give the dictionaries with --vocab SOURCE TARGET", file,
                   fs::path(names.front()).filename());
}

// Appends to `pieces` each language's token that they lack, as fairseq does. Returns all language
// tokens among `pieces`, since M2M-100's dictionary has more than a checkpoint need list.
std::vector<std::string> add_language_tokens(std::span<const std::string> languages,
                                             std::vector<std::string>& pieces) {
  for (const std::string& language : languages) {
    const std::string token = fmt::format("__{}__", language);
    if (std::ranges::count(pieces, token) == 0) pieces.push_back(token);
  }
  std::vector<std::string> tokens;
  std::ranges::copy_if(pieces, std::back_inserter(tokens), [](const std::string& piece) {
    return piece.size() > 5 && piece.starts_with("__") && piece.ends_with("__") &&
           std::isalpha(static_cast<unsigned char>(piece[2])) != 0;
  });
  return tokens;
}

}  // namespace

BothSides<SideVocabulary> fairseq_dictionaries(const fs::path& file, const FairseqOptions& task,
                                               BothSides<int64_t> rows,
                                               const VocabularyFiles& files) {
  const BothSides<bool> has_token{!task["encoder_langtok"].text.empty(),
                                  task["decoder_langtok"].number != 0};
  const bool is_multilingual =
      has_token.source || has_token.target || task["task"].text == "translation_multi_simple_epoch";
  if (task["lang_tok_replacing_bos_eos"].number != 0 || task["lang_tok_style"].text == "mbart") {
    refuse_model(file, {"its language tokens stand where mBART has them"});
  }
  const std::vector<std::string> languages =
      is_multilingual ? languages_of(file, task) : std::vector<std::string>();
  const auto dictionary = [&](Side side) {
    const std::vector<std::string>& given = files.vocabularies;
    SideVocabulary found = SideVocabulary::of_fairseq(
        given.empty() ? dictionary_beside(file, task, side, languages)
                      : fs::path(side == Side::kSource ? given.front() : given.back()));
    std::vector<std::string> tokens = add_language_tokens(languages, found.pieces);
    if (has_token[side]) found.language_tokens = std::move(tokens);
    if (std::ssize(found.pieces) == rows[side]) return found;
    const std::string_view list = task["lang_dict"].text;
    throw InputError("{} makes {} pieces with fairseq's own, but the model's table has {} rows: {}",
                     found.file, found.pieces.size(), rows[side],
                     !list.empty() && languages.empty()
                         ? fmt::format("put its list of languages at {}", beside(file, list))
                         : "is it the right file?");
  };
  return {dictionary(Side::kSource), dictionary(Side::kTarget)};
}

}  // namespace attend
