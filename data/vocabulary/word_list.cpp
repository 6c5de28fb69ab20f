#include "data/vocabulary/word_list.h"

#include <algorithm>
#include <unordered_set>

#include "core/base/errors.h"
#include "core/base/utf8.h"

namespace attend {
namespace {

constexpr int64_t kSpecialTokens = 2;

Vocabulary of_words(const std::vector<std::string>& words, int64_t size) {
  std::vector<std::string> pieces{"</s>", "<unk>"};
  std::unordered_set<std::string> seen(pieces.begin(), pieces.end());
  for (const std::string& word : words) {
    if (std::ssize(pieces) < size && seen.insert(word).second) pieces.push_back(word);
  }
  return Vocabulary({std::move(pieces), {.end = 0, .unknown = 1}});
}

// A dictionary that was made from SentencePiece's .vocab has its scores as counts, after a space.
// The .vocab itself has them after a tab.
bool is_count(std::string_view field, std::string_view line) {
  const bool may_be_negative = line.find('\t') == std::string_view::npos;
  if (may_be_negative && field.starts_with('-')) field.remove_prefix(1);
  return !field.empty() && field.find_first_not_of("0123456789") == std::string_view::npos;
}

[[noreturn]] void refuse_marian_vocabulary(const std::string& file) {
  throw InputError(
      "{} is a Marian vocab.yml, not a fairseq dictionary. Give the model's SentencePiece file "
      "(.spm), or the model itself after attend import",
      file);
}

}  // namespace

Vocabulary read_dictionary(SentenceReader reader) {
  std::vector<std::string> words;
  size_t yaml_entries = 0;  // "token: id"
  const auto is_mostly_yaml = [&] { return 10 * yaml_entries > 9 * words.size(); };
  for (std::string line; reader.next(line);) {
    std::vector<std::string_view> fields;
    for_each_word(line, [&](std::string_view field) { fields.push_back(field); });
    if (fields.size() == 3 && fields.back() == "#fairseq:overwrite") fields.pop_back();
    if (fields.empty()) continue;
    const bool is_yaml_entry = fields.size() > 1 && fields[fields.size() - 2].ends_with(':');
    if (is_yaml_entry) ++yaml_entries;
    if (reader.flaw() != Flaw::kNone || fields.size() > 2 ||
        (fields.size() == 2 && !is_count(fields.back(), line))) {
      if (is_yaml_entry && is_mostly_yaml()) refuse_marian_vocabulary(reader.name());
      throw InputError(
          "{}, line {}: expected the 'token count' lines of a fairseq dictionary, or else "
          "SentencePiece's .model file (not its .vocab, and not BPE codes)",
          reader.name(), reader.lines_read());
    }
    if (std::ssize(words) + kSpecialTokens == kLargestVocabulary) {
      throw InputError("{} has more than the {} tokens that a vocabulary may have", reader.name(),
                       kLargestVocabulary);
    }
    words.push_back(composed(fields.front()));
  }
  if (words.empty()) {
    throw InputError("{} is empty, where a vocabulary was expected", reader.name());
  }
  if (is_mostly_yaml()) refuse_marian_vocabulary(reader.name());
  return of_words(words, kLargestVocabulary);
}

void WordCounter::add(std::string_view line) {
  constexpr size_t kMostWordBytes = 200;
  constexpr size_t kMostWordsHeld = 4 * kLargestVocabulary;
  for_each_word(line, [&](std::string_view word) {
    if (word.size() <= kMostWordBytes) ++counts_[composed(word)];
  });
  if (counts_.size() < kMostWordsHeld) return;
  for (int64_t rare = 1; counts_.size() > kMostWordsHeld / 2; rare *= 2) {
    std::erase_if(counts_, [&](const auto& entry) { return entry.second <= rare; });
  }
}

Vocabulary WordCounter::vocabulary(int64_t size) const {
  std::vector<std::pair<int64_t, std::string_view>> order;
  order.reserve(counts_.size());
  for (const auto& [word, count] : counts_) order.emplace_back(-count, word);
  std::ranges::sort(order);
  std::vector<std::string> words(std::min(size, std::ssize(order)));
  for (size_t i = 0; i < words.size(); ++i) words[i] = order[i].second;
  return of_words(words, size);
}

bool is_of_subwords(const Vocabulary& vocabulary) {
  return !vocabulary.is_pre_split() ||
         std::ranges::any_of(vocabulary.pieces(), [](const std::string& piece) {
           return piece.ends_with("@@") || piece.starts_with(kWordMark);
         });
}

std::string join_subwords(std::string_view text) {
  const bool marks_starts = text.find(kWordMark) != std::string_view::npos;
  std::string joined;
  for_each_word(text, [&](std::string_view piece) {
    if (!marks_starts) {
      const bool goes_on = piece.ends_with("@@");
      joined.append(piece.substr(0, piece.size() - (goes_on ? 2 : 0))).append(goes_on ? "" : " ");
    } else if (piece.starts_with(kWordMark)) {
      joined.append(" ").append(piece.substr(kWordMark.size()));
    } else {
      joined.append(piece);
    }
  });
  return std::string(trimmed(joined));
}

std::string in_whole_words(std::string text, const Vocabulary& vocabulary) {
  return vocabulary.is_pre_split() ? join_subwords(text) : std::move(text);
}

}  // namespace attend
