#include "data/prepare/evaluation_text.h"

#include <numeric>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/log.h"
#include "data/prepare/header_check.h"
#include "data/text/utf8.h"

namespace attend {

EvaluationText::EvaluationText(Kind kind, const ParallelFiles& files)
    : kind_(kind), origin_(files.name()) {
  PairReader reader(files);
  HeaderCheck header(files);
  int64_t first_broken = 0;
  for (TextPair pair; reader.next(pair);) {
    // A JSON line that is not UTF-8 cannot be parsed, and so gives no text at all.
    if (reader.flaw() == Flaw::kInvalidUtf8 && pair != TextPair{}) {
      if (first_broken == 0) first_broken = reader.line();
    } else if (reader.flaw() != Flaw::kNone) {
      throw InputError("{}, line {}: {}. No {} pair is ever dropped, so mend or remove it", origin_,
                       reader.line(), describe(reader.flaw()), noun());
    }
    header.add(pair, reader.line());
    pairs_.push_back(pair);
    lines_.push_back(reader.line());
  }
  if (first_broken > 0) {
    log::warn("{}, line {}: {}", origin_, first_broken, describe(Flaw::kInvalidUtf8));
  }
  while (!pairs_.empty() && is_blank(pairs_.back().source) && is_blank(pairs_.back().target)) {
    pairs_.pop_back();
  }
  if (pairs_.empty()) {
    throw InputError("{} have no lines: give others, or leave out the {} set", origin_, noun());
  }
}

EvaluationText::EvaluationText(Kind kind, std::vector<TextPair> held_out)
    : kind_(kind),
      origin_("the training text"),
      pairs_(std::move(held_out)),
      lines_(pairs_.size()) {
  std::iota(lines_.begin(), lines_.end(), 1);
}

void EvaluationText::encode(const Vocabulary& vocabulary) {
  constexpr size_t kMostTokens = 8192;
  for (const TextPair& pair : pairs_) {
    TokenPair& encoded = ids_.emplace_back();
    for (const Side side : kSides) {
      encoded[side] = vocabulary.encode(pair[side], side);
      if (encoded[side].size() <= kMostTokens) continue;
      throw InputError("{}, line {}: {} tokens, where a {} sentence may have {}: split it", origin_,
                       line_of(ids_.size() - 1), encoded[side].size(), noun(), kMostTokens);
    }
  }
}

EvaluationRecord EvaluationText::write(const fs::path& folder, int64_t vocabulary_size,
                                       int64_t shard_tokens) const {
  CorpusWriter writer(folder, kind_ == Kind::kTest ? "test" : "valid", vocabulary_size,
                      shard_tokens);
  for (const auto& [source, target] : ids_) writer.add({source, target});
  EvaluationRecord record{.corpus = writer.finish()};
  for (const Side side : kSides) {
    std::string text;
    for (const TextPair& pair : pairs_) text.append(pair[side]).push_back('\n');
    const std::string file = fmt::format("{}.{}.txt", record.corpus.name, name_of(side));
    write_file(folder / file, text);
    record.text[side] = FileRecord::of(folder, file);
  }
  log::info("{}: {}, from {}", record.corpus.name, describe(record.corpus.counts), origin_);
  return record;
}

}  // namespace attend
