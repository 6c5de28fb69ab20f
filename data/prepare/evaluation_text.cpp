#include "data/prepare/evaluation_text.h"

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/log.h"
#include "core/base/utf8.h"
#include "data/prepare/cleaner.h"
#include "data/prepare/header_check.h"

namespace attend {

EvaluationText::EvaluationText(Kind kind, const LabelledFiles& text)
    : kind_(kind), name_(text.labels.name), origin_(text.files.name()) {
  PairReader reader(text.files);
  HeaderCheck header(text.files);
  LineExamples with_bad_bytes;
  for (TextPair pair; reader.next(pair);) {
    if (reader.flaw() == Flaw::kOverlong) {
      throw InputError(
          "{}, line {}: {}. No {} pair is dropped for its length, so mend or remove it", origin_,
          reader.line(), describe(reader.flaw()), noun());
    }
    // A JSON line that is not UTF-8 cannot be parsed, and so gives no text at all.
    if (reader.flaw() == Flaw::kInvalidUtf8 && pair != TextPair{}) {
      with_bad_bytes.add(reader.line());
    } else if (reader.flaw() != Flaw::kNone) {
      unreadable_rows_[reader.flaw()].add(reader.line());
      continue;
    }
    header.add(pair, reader.line());
    pairs_.push_back(pair);
    lines_.push_back(reader.line());
  }
  warn_of_flaw(Flaw::kInvalidUtf8, with_bad_bytes, origin_, kReadAsReplacement);
  for (const auto& [flaw, lines] : unreadable_rows_) warn_of_flaw(flaw, lines, origin_, "dropped");
  while (!pairs_.empty() && is_blank(pairs_.back().source) && is_blank(pairs_.back().target)) {
    pairs_.pop_back();
  }
  if (pairs_.empty()) {
    throw InputError("{} have no lines: give others, or leave out the {} set", origin_, noun());
  }
  tags_.assign(pairs_.size(), text.labels.tag);
}

EvaluationText::EvaluationText(Kind kind, const std::string& name,
                               const std::vector<TaggedPair>& held_out)
    : kind_(kind), name_(name), origin_("the training text") {
  for (const auto& [text, tag] : held_out) {
    pairs_.push_back(text);
    tags_.push_back(tag);
    lines_.push_back(std::ssize(pairs_));
  }
}

void EvaluationText::encode(const Vocabularies& vocabularies) {
  constexpr size_t kMostTokens = 8192;
  for (const TextPair& pair : pairs_) {
    TokenPair& encoded = ids_.emplace_back();
    for (const Side side : kSides) {
      encoded[side] = vocabularies.encode(pair[side], side);
      if (encoded[side].size() <= kMostTokens) continue;
      throw InputError("{}, line {}: {} tokens, where a {} sentence may have {}: split it", origin_,
                       line_of(ids_.size() - 1), encoded[side].size(), noun(), kMostTokens);
    }
    const auto [source, target] = text(ids_.size() - 1, vocabularies);
    hashes_.push_back({folded_hash(source), folded_hash(target)});
  }
}

SentencePair EvaluationText::text(size_t pair, const Vocabularies& vocabularies) const {
  const auto& [source, target] = pairs_[pair];
  return {after_tag(source, tag_in(source, ids_[pair].source, vocabularies)), target};
}

int64_t EvaluationText::tag_the_untagged(const std::string& tag, const Vocabularies& vocabularies) {
  int64_t count = 0;
  for (size_t i = 0; i < ids_.size(); ++i) {
    const TokenIds& source = ids_[i].source;
    if (!tags_[i].empty() || source.empty() || vocabularies.is_tag(source.front())) continue;
    tags_[i] = tag;
    ++count;
  }
  return count;
}

EvaluationRecord EvaluationText::write(const fs::path& folder, size_t number,
                                       const Vocabularies& vocabularies,
                                       int64_t shard_tokens) const {
  const CorpusName name = CorpusName::of(kind_ == Kind::kTest ? "test" : "valid",
                                         number == 1 ? "" : std::to_string(number), name_);
  CorpusWriter writer(folder, name, vocabularies, shard_tokens);
  for (size_t i = 0; i < ids_.size(); ++i) writer.add({ids_[i].source, ids_[i].target}, tags_[i]);
  EvaluationRecord record{.corpus = writer.finish()};
  for (const auto& [flaw, lines] : unreadable_rows_) {
    record.corpus.counts.dropped[name_of(drop_reason_for(flaw))] = lines.count;
  }
  for (const Side side : kSides) {
    std::string text;
    for (size_t i = 0; i < pairs_.size(); ++i) {
      text += tagged(side == Side::kSource ? tags_[i] : "", pairs_[i][side]) + '\n';
    }
    const std::string file = fmt::format("{}.{}.txt", name.stem, name_of(side));
    write_file(folder / file, text);
    record.text[side] = FileRecord::of(folder, file);
  }
  log::info("{}: {}, from {}", record.corpus.name, describe(record.corpus.counts), origin_);
  return record;
}

}  // namespace attend
