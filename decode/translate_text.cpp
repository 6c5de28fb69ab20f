#include "decode/translate_text.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "core/log.h"
#include "core/progress.h"
#include "data/vocabulary/word_list.h"

namespace attend {
namespace {

constexpr int64_t kLinesAtOnce = 10'000;
constexpr int64_t kLongestPiece = 1024;  // tokens; search takes time quadratic in this
constexpr int64_t kMostTokensOfLine = 8 * kLongestPiece;

struct Window {
  std::vector<Sentence> pieces;
  std::vector<int64_t> pieces_of_line;
  std::optional<int64_t> first_broken_line;
};

Window read_window(SentenceReader& input, const Vocabulary& vocabulary, int64_t longest) {
  Window window;
  for (std::string line; std::ssize(window.pieces_of_line) < kLinesAtOnce && input.next(line);) {
    Sentence tokens = vocabulary.encode(line, Side::kSource);
    if (input.flaw() == Flaw::kInvalidUtf8 && !window.first_broken_line) {
      window.first_broken_line = input.lines_read();
    }
    if (std::ssize(tokens) > kMostTokensOfLine || input.flaw() == Flaw::kOverlong) {
      tokens.resize(std::min(std::ssize(tokens), kMostTokensOfLine));
      log::warn("{}, line {}: only its first {} tokens are translated: split it into sentences",
                input.name(), input.lines_read(), tokens.size());
    }
    const int64_t pieces = ceil_div(std::ssize(tokens), longest);
    if (pieces > 1) {
      log::warn(
          "{}, line {}: {} tokens are more than the {} of a sentence, so it is translated in {} "
          "pieces",
          input.name(), input.lines_read(), tokens.size(), longest, pieces);
    }
    for (int64_t i = 0; i < pieces; ++i) {
      const auto [begin, end] = share_of(std::ssize(tokens), i, pieces);
      window.pieces.emplace_back(tokens.begin() + begin, tokens.begin() + end);
    }
    window.pieces_of_line.push_back(pieces);
  }
  if (window.first_broken_line) {
    log::warn("{}, line {}: {}", input.name(), *window.first_broken_line,
              describe(Flaw::kInvalidUtf8));
  }
  return window;
}

}  // namespace

void translate_text(const Translator& translator, const Vocabulary& vocabulary,
                    SentenceReader& input, bool joins_subwords,
                    const std::function<void(std::string_view)>& write) {
  Progress progress("Translating");
  for (bool is_last = false; !is_last;) {
    const int64_t earlier = input.lines_read();
    const Window window =
        read_window(input, vocabulary, std::min(kLongestPiece, translator.longest_input()));
    const int64_t lines = std::ssize(window.pieces_of_line);
    is_last = lines < kLinesAtOnce;
    const std::vector<Hypothesis> translations =
        translator.translate(window.pieces, [&](int64_t pieces) {
          const int64_t done = earlier + lines * pieces / std::ssize(window.pieces);
          progress.update(fmt::format("{} lines", done),
                          is_last ? std::optional(static_cast<double>(done) / (earlier + lines))
                                  : std::nullopt);
        });

    std::string text;
    for (auto next = translations.begin(); const int64_t pieces : window.pieces_of_line) {
      for (int64_t i = 0; i < pieces; ++i) {
        const std::string piece = vocabulary.decode((next++)->tokens);
        text += (i > 0 ? " " : "") + (joins_subwords ? join_subwords(piece) : piece);
      }
      text += '\n';
    }
    log::show_status_line("");
    write(text);
  }
}

}  // namespace attend
