#include <gmock/gmock.h>

#include <fstream>

#include "core/base/utf8.h"
#include "data/prepare/prepare.h"
#include "data/stream/example_stream.h"
#include "data/verbatim/spans.h"
#include "tests/support/scratch_folder.h"

namespace attend {
namespace {

// Each target is its source with "zu" before each word, and with its first two words swapped.
class TrainingNoise : public testing::Test {
 protected:
  static constexpr int64_t kPairs = 300;

  static void SetUpTestSuite() {
    static const ScratchFolder folder;
    const std::vector<std::string> words{"apple",  "bread", "chair", "dream", "eagle", "field",
                                         "garden", "horse", "index", "juice", "knife", "lemon"};
    std::ofstream sources(folder / "source"), targets(folder / "target");
    for (int64_t pair = 0; pair < kPairs; ++pair) {
      const Permutation order(std::ssize(words), pair);
      for (int64_t i = 0; i < 10; ++i) {
        sources << words[order[i]] << (i < 9 ? " " : ".\n");
        targets << "zu" << words[order[i < 2 ? 1 - i : i]] << (i < 9 ? " " : ".\n");
      }
    }
    sources.close(), targets.close();
    prepare({.training = {{{{folder / "source", folder / "target"}}, {.tag = ">>xx<<"}, true}},
             .out = folder / "data",
             .aligns = true});
    data = std::make_unique<Dataset>(folder / "data");
  }

  struct Pair : BothSides<SpelledSentence> {
    std::vector<float> links;
  };

  static std::vector<Pair> pairs_with(const DataConfig& config) {
    GlobalBatch step;
    for (int64_t pair = 0; pair < kPairs; ++pair) step.add(pair, {1, 1});
    const PackedBatch all = ExampleStream(*data, config, 1000, true).pack(step, {0, kPairs});
    const BothSides<TokenTexts> texts = token_texts_of(data->vocabularies());
    std::vector<Pair> pairs;
    for (int64_t i = 0; i < kPairs; ++i) {
      const PackedBatch one = all.part({i, i + 1});
      EXPECT_EQ(data->vocabularies().source().piece(one.source.tokens.front()), ">>xx<<");
      pairs.push_back(
          {{texts.source.spell(one.source.tokens), texts.target.spell(one.target.tokens)},
           one.side_arrays.at(kAlignmentArray)});
    }
    return pairs;
  }

  static std::vector<Pair> pairs_with(NoiseKind kind, double rate = 1) {
    DataConfig config;
    config.noise.given_rates[static_cast<size_t>(kind)] = rate;
    return pairs_with(config);
  }

  static inline std::unique_ptr<Dataset> data;
};

std::multiset<std::string> spans_in(const std::string& text) {
  std::multiset<std::string> spans;
  for (const VerbatimSpan& span : find_verbatim(text)) spans.emplace(slice(text, span.bytes));
  return spans;
}

TEST_F(TrainingNoise, ChangesItsShareOfTheSourcesAndNoTarget) {
  const std::vector<Pair> plain = pairs_with(DataConfig{});
  for (const NoiseKind kind : {NoiseKind::kUpperCase, NoiseKind::kTitleCase}) {
    int64_t changed = 0;
    for (auto original = plain.begin(); const Pair& pair : pairs_with(kind, 0.5)) {
      EXPECT_EQ(lower_case(pair.source.text), original->source.text);
      EXPECT_EQ(pair.target.text, original->target.text);
      changed += pair.source.text != (original++)->source.text ? 1 : 0;
    }
    EXPECT_NEAR(changed, kPairs / 2.0, kPairs / 8.0);
  }
  for (const Pair& pair : pairs_with(NoiseKind::kClosingMarks))
    EXPECT_EQ((pair.source.text + pair.target.text).find('.'), std::string::npos);
}

TEST_F(TrainingNoise, PutsTheSameThingsIntoBothSides) {
  using enum NoiseKind;
  for (const NoiseKind kind : {kCopies, kAddresses, kPlaceholders, kEmoji, kTags}) {
    int64_t changed = 0;
    for (const Pair& pair : pairs_with(kind)) {
      EXPECT_EQ(spans_in(pair.source.text), spans_in(pair.target.text));
      changed += spans_in(pair.source.text).empty() ? 0 : 1;
    }
    EXPECT_GT(changed, kPairs / 10) << static_cast<int>(kind);
  }
}

TEST_F(TrainingNoise, HintsNameAWordOfTheTarget) {
  int64_t hinted = 0;
  for (const Pair& pair : pairs_with(NoiseKind::kHints)) {
    const std::string& text = pair.source.text;
    if (text.find('\2') == std::string::npos) continue;
    const size_t begin = text.find('\2') + 1;
    EXPECT_THAT(pair.target.text, testing::HasSubstr(text.substr(begin, text.find('\3') - begin)));
    ++hinted;
  }
  EXPECT_GT(hinted, kPairs / 2);
}

TEST_F(TrainingNoise, LinksFollowTheirWordsThroughAllTransforms) {
  DataConfig config{.subword_dropout = 0.1};
  config.noise.scale = 4;
  config.noise.given_rates[static_cast<size_t>(NoiseKind::kTypos)] = 0;
  const auto word_of = [](const SpelledSentence& sentence, int64_t token) {
    const std::vector<WordPart> parts = word_parts(sentence.text);
    const int64_t part = part_at(parts, sentence.tokens.at(token).begin);
    return part < std::ssize(parts) ? lower_case(slice(sentence.text, parts[part].bytes)) : "";
  };
  int64_t words = 0;
  int64_t right = 0;
  for (const Pair& pair : pairs_with(config)) {
    for (int64_t token = 0; token < std::ssize(pair.links); ++token) {
      const std::string word = word_of(pair.target, token);
      if (!word.starts_with("zu")) continue;
      const auto link = static_cast<int64_t>(pair.links[token]) - 1;
      right += link >= 0 && "zu" + word_of(pair.source, link) == word ? 1 : 0;
      ++words;
    }
  }
  EXPECT_GT(words, 9 * kPairs);
  EXPECT_GT(right, 0.93 * words);  // some words are replaced, and some hints are not their word's
}

}  // namespace
}  // namespace attend
