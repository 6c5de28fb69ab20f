// A new vocabulary gives text back as it was written. utf8proc judges the NFC, which ICU makes.
#include <gtest/gtest.h>
#include <utf8proc.h>

#include <array>
#include <cstdlib>
#include <regex>

#include "core/base/files.h"
#include "data/text/sentence_reader.h"
#include "data/vocabulary/encoder.h"
#include "data/vocabulary/learn_segmenter.h"

namespace attend {
namespace {

std::string spelled(int32_t character) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  return {bytes.begin(), bytes.begin() + utf8proc_encode_char(character, bytes.data())};
}

std::string as_promised(std::string_view text) {
  std::string kept;
  for (int32_t character = 0; !text.empty();) {
    text.remove_prefix(utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                        std::ssize(text), &character));
    if (std::u32string_view(U"\t\n\v\f\r\x85\u2028\u2029").find(character) < 8) character = ' ';
    if (utf8proc_category(character) == UTF8PROC_CATEGORY_CC) continue;
    if (character != 0xAD && character != 0xFEFF) kept += spelled(character);
  }
  static const std::regex spare_spaces("^ +| +$| +(?= )");
  kept = std::regex_replace(kept, spare_spaces, "");
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> composed(
      utf8proc_NFC(reinterpret_cast<const utf8proc_uint8_t*>(kept.c_str())), std::free);
  return reinterpret_cast<const char*>(composed.get());
}

std::string random_unicode(Random& random) {
  constexpr std::array<std::array<int32_t, 2>, 16> kRanges{{{' ', ' '},
                                                            {'a', 'z'},
                                                            {0, 0xFF},
                                                            {0x300, 0x36F},    // accents
                                                            {0x590, 0x6FF},    // Hebrew, Arabic
                                                            {0x900, 0x97F},    // Devanagari
                                                            {0xE00, 0xE7F},    // Thai
                                                            {0x1100, 0x11FF},  // Hangul's letters
                                                            {0x1E00, 0x1FFF},  // with two accents
                                                            {0x2000, 0x218F},  // spaces, joiners
                                                            {0x2580, 0x2582},  // the word mark
                                                            {0x3000, 0x30FF},
                                                            {0xAC00, 0xD7FF},
                                                            {0xF900, 0xFFFF},  // look-alikes
                                                            {0xFEFF, 0xFEFF},
                                                            {0x10000, 0x10FFFF}}};
  std::string text;
  for (uint64_t left = random.below(12); left > 0; --left) {
    const auto [first, last] = kRanges[random.below(kRanges.size())];
    for (uint64_t run = 1 + random.below(3); run > 0; --run) {
      text += spelled(first + static_cast<int32_t>(random.below(last - first + 1)));
    }
  }
  return text;
}

void expect_round_trips(const Vocabulary& vocabulary, const std::vector<std::string>& lines) {
  const Vocabularies joint(vocabulary);
  Encoder encoder(joint);
  for (const std::string& line : lines) {
    TokenIds ids;
    encoder.append(line, Side::kTarget, ids);
    ASSERT_EQ(vocabulary.decode(ids), as_promised(line)) << testing::PrintToString(line);
  }
}

TEST(RoundTrip, RandomUnicodeComesBackSeenOrUnseen) {
  Random random(1);
  std::vector<std::string> lines(10'000);
  for (std::string& line : lines) line = random_unicode(random);
  for (const SegmenterType type : {SegmenterType::kBpe, SegmenterType::kUnigram}) {
    const std::vector seen(lines.begin(), lines.begin() + 300);
    expect_round_trips(Vocabulary(learn_segmenter(seen, 4000, {.type = type})), lines);
  }
}

TEST(RoundTrip, NfkcFoldsWhatNfcKeeps) {
  const auto back = [](const std::string& text, Normalization normalization) {
    const Vocabulary vocabulary(learn_segmenter({text}, 1000, {.normalization = normalization}));
    return vocabulary.decode(vocabulary.encode(text));
  };
  const std::string text = "10⁶ 1½ 好，吗？ می\u200Cروم 5\u00A0km";
  EXPECT_EQ(back(text, Normalization::kNfc), text);
  EXPECT_EQ(back(text, Normalization::kNfkc), "106 11⁄2 好,吗? می روم 5 km");
}

TEST(RoundTrip, WhatIsNotKeptChangesNoToken) {
  const Vocabulary vocabulary(learn_segmenter({"der Hund läuft"}, 1000));
  EXPECT_EQ(vocabulary.encode("\uFEFFder\t Hu\u00ADnd\x07 la\u0308uft "),
            vocabulary.encode("der Hund läuft"));
}

TEST(RoundTrip, EveryLineOfFloresComesBack) {
  const char* const given = std::getenv("ATTEND_DATA");
  const fs::path folder = fs::path(given != nullptr ? given : ATTEND_DEFAULT_DATA) / "flores";
  if (!fs::exists(folder)) GTEST_SKIP() << "no " << folder << ": set ATTEND_DATA";
  std::vector<std::string> lines;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    if (file.extension() != ".gz") continue;
    SentenceReader reader(file);
    for (std::string line; reader.next(line);) lines.push_back(line);
  }
  ASSERT_EQ(lines.size(), 6 * 1012);
  expect_round_trips(Vocabulary(learn_segmenter(lines, 8000)), lines);
  expect_round_trips(Vocabulary(learn_segmenter({"only English"}, 1000)), lines);
}

}  // namespace
}  // namespace attend
