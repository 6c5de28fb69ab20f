#include "data/prepare/drop_reasons.h"

#include "core/base/log.h"
#include "core/base/utf8.h"
#include "data/text/characters.h"

namespace attend {

DropReason drop_reason_for(Flaw flaw) {
  return flaw == Flaw::kInvalidUtf8 ? DropReason::kInvalidUtf8
         : flaw == Flaw::kMalformed ? DropReason::kMalformed
         : flaw == Flaw::kColumns   ? DropReason::kColumns
                                    : DropReason::kTooLong;
}

DropReason drop_reason_for(Noise noise) {
  return noise == Noise::kMojibake       ? DropReason::kMojibake
         : noise == Noise::kFewLetters   ? DropReason::kFewLetters
         : noise == Noise::kUntranslated ? DropReason::kUntranslated
                                         : DropReason::kWrongLanguage;
}

bool is_noise(DropReason reason) {
  return reason >= DropReason::kMojibake && reason <= DropReason::kWrongLanguage;
}

std::string excerpt_of(const SentencePair& pair) {
  constexpr size_t kMostBytes = 100;
  const auto start_of = [](std::string_view sentence) {
    const std::string_view start = utf8_prefix(trimmed(sentence), kMostBytes);
    return as_printable_line(start) + (start.size() < trimmed(sentence).size() ? "…" : "");
  };
  return fmt::format("{} ||| {}", start_of(pair.source), start_of(pair.target));
}

void DroppedPairs::add(DropReason reason, int64_t line, const SentencePair& pair) {
  constexpr size_t kExcerpts = 2;
  lines_[static_cast<size_t>(reason)].add(line);
  std::vector<std::string>& excerpts = excerpts_[static_cast<size_t>(reason)];
  if (is_noise(reason) && excerpts.size() < kExcerpts)
    excerpts.push_back(fmt::format("{}: {}", line, excerpt_of(pair)));
}

std::map<std::string, int64_t> DroppedPairs::counts() const {
  std::map<std::string, int64_t> counts;
  for (size_t i = 0; i < lines_.size(); ++i) counts[kDropReasons[i]] = lines_[i].count;
  return counts;
}

void DroppedPairs::log() const {
  for (size_t i = 0; i < lines_.size(); ++i) {
    if (lines_[i].count == 0) continue;
    log::info("  dropped {} {} ({})", lines_[i].count, kDropReasons[i], lines_[i].describe());
    for (const std::string& excerpt : excerpts_[i]) log::info("    {}", excerpt);
  }
}

}  // namespace attend
