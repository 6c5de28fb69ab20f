#include "data/prepare/validation_text.h"

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/log.h"
#include "data/text/utf8.h"

namespace attend {

ValidationText::ValidationText(const ParallelFiles& files) : files_(files.name()) {
  PairReader reader(files);
  int64_t first_broken = 0;
  for (TextPair pair; reader.next(pair);) {
    if (reader.flaw() == Flaw::kInvalidUtf8) {
      if (first_broken == 0) first_broken = reader.pairs_read();
    } else if (reader.flaw() != Flaw::kNone) {
      throw InputError("{}, line {}: {}. Validation pairs are never dropped, so mend or remove it",
                       files_, reader.pairs_read(), describe(reader.flaw()));
    }
    pairs_.push_back(pair);
  }
  if (first_broken > 0) {
    log::warn("{}, line {}: {}", files_, first_broken, describe(Flaw::kInvalidUtf8));
  }
  while (!pairs_.empty() && is_blank(pairs_.back().source) && is_blank(pairs_.back().target)) {
    pairs_.pop_back();
  }
  if (pairs_.empty()) {
    throw InputError("{} have no lines: give others, or leave out --valid", files_);
  }
}

std::vector<TokenPair> ValidationText::encode(const Vocabulary& vocabulary) const {
  constexpr size_t kMostTokens = 8192;
  std::vector<TokenPair> ids;
  for (const TextPair& pair : pairs_) {
    TokenPair& encoded = ids.emplace_back();
    for (const Side side : kSides) {
      encoded[side] = vocabulary.encode(pair[side], side);
      if (encoded[side].size() <= kMostTokens) continue;
      throw InputError("{}, line {}: {} tokens, where a validation sentence may have {}: split it",
                       files_, ids.size(), encoded[side].size(), kMostTokens);
    }
  }
  return ids;
}

ValidationRecord ValidationText::write(const std::vector<TokenPair>& ids, CorpusWriter writer,
                                       const fs::path& folder) const {
  for (const auto& [source, target] : ids) writer.add({source, target});
  ValidationRecord record{.corpus = writer.finish()};
  for (const Side side : kSides) {
    std::string text;
    for (const TextPair& pair : pairs_) text.append(pair[side]).push_back('\n');
    const std::string file = fmt::format("{}.{}.txt", record.corpus.name, name_of(side));
    write_file(folder / file, text);
    record.text[side] = FileRecord::of(folder, file);
  }
  log::info("{}: {}, from {}", record.corpus.name, describe(record.corpus.counts), files_);
  return record;
}

}  // namespace attend
