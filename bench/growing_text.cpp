// Writes one side of a corpus of any size to standard output, made from a small real one:
//
//   attend-bench-text source|target PAIRS SRC TGT [SRC TGT]...
//
// The real pairs come round again and again, numbered so that all differ. Each also gets one new
// word, out of a stock that grows with the text, as the words of real text do (Heaps' law).
#include <cmath>
#include <cstdio>
#include <set>

#include "core/base/errors.h"
#include "core/base/random.h"
#include "core/base/utf8.h"
#include "data/pairs/pair_reader.h"

namespace attend {
namespace {

std::vector<TextPair> read_distinct(std::span<char*> paths) {
  std::vector<TextPair> pairs;
  std::set<std::string> seen;
  for (size_t i = 0; i + 1 < paths.size(); i += 2) {
    PairReader reader({{paths[i], paths[i + 1]}});
    for (TextPair pair; reader.next(pair);) {
      if (seen.insert(pair.source).second) pairs.push_back(pair);
    }
  }
  return pairs;
}

// The same `word` always gives the same stem and ending.
void coin(uint64_t word, const std::vector<std::string_view>& stems, std::string& text) {
  text += stems[word % stems.size()];
  for (uint64_t rest = word / stems.size() + 1; rest > 0; rest /= 50) {
    text += "nrstlkmgdb"[rest % 10];
    text += "eiaou"[rest / 10 % 5];
  }
}

void write_side(Side side, int64_t count, const std::vector<TextPair>& real) {
  std::set<std::string_view> words;
  for (const TextPair& pair : real) {
    for_each_word(pair[side], [&](std::string_view word) { words.insert(word); });
  }
  const std::vector stems(words.begin(), words.end());
  std::string text;
  for (int64_t i = 0; i < count; ++i) {
    const auto stock = static_cast<uint64_t>(100 * std::pow(i + 1, 0.65));
    text += fmt::format("{} ", i / real.size());
    coin(mix64(i) % stock, stems, text);
    text.append(" ").append(real[i % real.size()][side]).append("\n");
    if (text.size() < 1 << 16 && i + 1 < count) continue;
    std::fwrite(text.data(), 1, text.size(), stdout);
    text.clear();
  }
}

}  // namespace
}  // namespace attend

int main(int argc, char** argv) try {
  using namespace attend;
  if (argc < 5) throw InputError("usage: attend-bench-text source|target PAIRS SRC TGT...");
  write_side(std::string_view(argv[1]) == "source" ? Side::kSource : Side::kTarget,
             std::stoll(argv[2]), read_distinct({argv + 3, argv + argc}));
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
