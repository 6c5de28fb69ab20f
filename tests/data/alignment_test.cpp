#include <gmock/gmock.h>

#include "core/base/random.h"
#include "data/align/word_aligner.h"

namespace attend {
namespace {

// The weight of each link, and of all paths, by walking every path.
double add_paths(const Emissions& emissions, const Jumps& jumps, int64_t word, int64_t state,
                 double weight, std::vector<double>& links) {
  const auto jump = [&](int64_t to) {
    const bool is_near = std::abs(to - state) <= Jumps::kReach;
    return jumps.far / (emissions.states + 1.0) +
           (is_near ? jumps.near[Jumps::kReach + to - state] : 0);
  };
  if (word == std::ssize(emissions.unlinked)) return weight * jump(emissions.states);
  double all_jumps = 0;
  for (int64_t to = 0; to < emissions.states; ++to) all_jumps += jump(to);
  double total =
      add_paths(emissions, jumps, word + 1, state, weight * emissions.unlinked[word], links);
  for (int64_t to = 0; to < emissions.states; ++to) {
    const int64_t cell = word * emissions.states + to;
    const double through = add_paths(emissions, jumps, word + 1, to,
                                     weight * jump(to) / all_jumps * emissions.linked[cell], links);
    links[cell] += through;
    total += through;
  }
  return total;
}

TEST(Hmm, GivesThePosteriorsOfAllPaths) {
  Random random(1);
  const auto draw = [&] { return static_cast<float>(0.01 + random.uniform()); };
  for (const auto& [words, states] : {std::pair(1, 1), {4, 3}, {3, 11}}) {
    Jumps jumps{.far = draw()};
    std::ranges::generate(jumps.near, draw);
    Emissions emissions{states, std::vector<float>(int64_t{words} * states),
                        std::vector<float>(words)};
    std::ranges::generate(emissions.linked, draw);
    std::ranges::generate(emissions.unlinked, draw);
    std::vector<double> expected(emissions.linked.size());
    const double total = add_paths(emissions, jumps, 0, -1, 1, expected);
    for (double& weight : expected) weight /= total;
    replace_with_posteriors(emissions, jumps);
    EXPECT_THAT(emissions.linked, testing::Pointwise(testing::DoubleNear(1e-5), expected));
  }
}

TEST(Pharaoh, ReadsWhatItWritesAndNothingElse) {
  const Links links{{0, 0}, {12, 3}};
  EXPECT_EQ(from_pharaoh(to_pharaoh(links)), links);
  EXPECT_EQ(from_pharaoh(" "), Links());
  for (const char* line : {"1", "1-", "-1", "1--2", "1-2-3", "1p2", "a-b", "1-99999999999"})
    EXPECT_EQ(from_pharaoh(line), std::nullopt) << line;
}

TEST(WordParts, NumberWordsBySpacesAndByCharactersOfScriptsWithoutThem) {
  const auto words_of = [](std::string_view text, WordBreaks breaks) {
    std::vector<std::string> words;
    for (const Range bytes : bytes_of_words(word_parts(text, breaks)))
      words.emplace_back(slice(text, bytes));
    return words;
  };
  EXPECT_THAT(words_of(" l'eau,\t2024年の「ข้าว」 a", WordBreaks::kSpacesAndCharacters),
              testing::ElementsAre("l'eau,", "2024", "年", "の", "「", "ข้", "า", "ว", "」", "a"));
  EXPECT_THAT(words_of("京都 に 行く 。", WordBreaks::kSpaces),
              testing::ElementsAre("京都", "に", "行く", "。"));
  EXPECT_EQ(word_parts("Nations")[0].key, word_parts("national")[0].key);
  EXPECT_NE(word_parts("1234567")[0].key, word_parts("1234568")[0].key);
}

}  // namespace
}  // namespace attend
