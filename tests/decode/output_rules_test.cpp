// A random model over byte pieces writes whatever the rules let it.
#include <gtest/gtest.h>

#include <set>

#include "core/base/utf8.h"
#include "data/text/characters.h"
#include "data/vocabulary/learn_segmenter.h"
#include "decode/translator.h"
#include "tests/support/numbered_vocabulary.h"
#include "tests/support/small_model.h"

namespace attend {
namespace {

constexpr TokenId kFirstByte = 2;

const Vocabularies& mostly_bytes() {
  static const Vocabularies vocabulary(Vocabulary(learn_segmenter({"the dog"}, 1000)));
  return vocabulary;
}

TokenIds in_bytes(std::string_view text) {
  TokenIds tokens;
  for (const unsigned char byte : text) tokens.push_back(kFirstByte + byte);
  return tokens;
}

// Of greedy search, of beam search and of sampling.
Hypotheses all_outputs(const Vocabularies& vocabulary, SearchOptions options) {
  const std::vector<TokenIds> sources{{2}, {3, 2}, {4, 4, 3}};
  Hypotheses outputs;
  const auto add = [&](const std::vector<Hypotheses>& found) {
    for (const Hypotheses& each : found) outputs.insert(outputs.end(), each.begin(), each.end());
  };
  for (uint64_t seed = 0; seed < 4; ++seed) {
    const auto model =
        random_model(kSmallModel, vocabulary.target().size(), kernels::cpu_kernels(), seed);
    for (const int64_t beam : {1, 6}) {
      options.beam = options.n_best = beam;
      const Translator translator({model.get()}, vocabulary, options);
      add(translator.n_best(sources));
      add(translator.sample(sources, 0, {}));
    }
  }
  EXPECT_GT(outputs.size(), 100);
  return outputs;
}

bool repeats_a_bigram(const Hypothesis& output) {
  std::set<std::pair<TokenId, TokenId>> seen;
  for (size_t i = 1; i < output.tokens.size(); ++i) {
    if (!seen.emplace(output.tokens[i - 1], output.tokens[i]).second) return true;
  }
  return false;
}

TEST(OutputRules, EveryOutputIsWholePrintableCharactersAtAnyLimit) {
  for (const int64_t extra : {0, 1, 2, 5, 12}) {
    for (const Hypothesis& output : all_outputs(mostly_bytes(), {.extra_length = extra})) {
      std::string raw;  // not by decode(), which would tidy it
      for (const TokenId token : output.tokens) {
        const bool is_byte = token >= kFirstByte && token < kFirstByte + 256;
        raw += is_byte ? std::string(1, static_cast<char>(token - kFirstByte))
                       : mostly_bytes().target().piece(token);
      }
      std::erase(raw, '\x1A');  // which stands for U+2581
      ASSERT_TRUE(is_valid_utf8(raw)) << testing::PrintToString(raw);
      ASSERT_EQ(as_printable_line(raw), raw);
      ASSERT_TRUE(has_visible_text(mostly_bytes().target().decode(output.tokens)));
    }
  }
}

TEST(OutputRules, AnOutputEndsOnlyAfterSomethingToRead) {
  const OutputRules rules(mostly_bytes(), {});
  const auto may_end_after = [&](std::string_view text) {
    return rules.after(in_bytes(text), {50}).allows(rules.end_id());
  };
  for (const char* text : {"", "\u200B", "\u3000", "a\xE7\x8A"}) EXPECT_FALSE(may_end_after(text));
  for (const char* text : {".", "\u200Ba", "犬"}) EXPECT_TRUE(may_end_after(text));
}

TEST(OutputRules, BansHoldInEveryKindOfSearch) {
  const Vocabularies vocabulary = numbered_vocabulary(5);
  const auto has_unknown = [&](const Hypothesis& output) {
    return std::ranges::count(output.tokens, vocabulary.target().unknown_id()) > 0;
  };
  const Hypotheses free = all_outputs(vocabulary, {.extra_length = 20});
  EXPECT_TRUE(std::ranges::any_of(free, has_unknown));
  EXPECT_TRUE(std::ranges::any_of(free, repeats_a_bigram));

  const Hypotheses banned =
      all_outputs(vocabulary, {.extra_length = 20, .bans = {.repeated_ngram = 2, .unknown = true}});
  EXPECT_TRUE(std::ranges::none_of(banned, has_unknown));
  EXPECT_TRUE(std::ranges::none_of(banned, repeats_a_bigram));
}

TEST(OutputRules, ACharacterInBytesCountsAsOneTokenOfAnNgram) {
  const OutputRules rules(mostly_bytes(), {.repeated_ngram = 2});
  const auto allows_last_byte = [&](std::string_view text) {
    const TokenIds tokens = in_bytes(text);
    return rules.after(std::span(tokens).first(tokens.size() - 1), {50}).allows(tokens.back());
  };
  EXPECT_TRUE(allows_last_byte("कखक"));
  EXPECT_TRUE(allows_last_byte("कखकग"));
  EXPECT_FALSE(allows_last_byte("कखकख"));
}

TEST(LengthLimit, IsThePapersUnlessTheTrainingPairsNeededMore) {
  SearchOptions options;
  options.lengths.add_pair(/*source=*/20, /*target=*/60);
  EXPECT_EQ(options.length_limit(10), 60);
  options.lengths.add_pair(10, 130);
  EXPECT_EQ(options.length_limit(10), 130);
  EXPECT_EQ(options.length_limit(100), 180);
  EXPECT_EQ(options.length_limit(1000), 1050);
}

}  // namespace
}  // namespace attend
