#include <gtest/gtest.h>
#include <unicode/unistr.h>

#include <algorithm>

#include "data/filter/lexicon.h"
#include "data/noise/mojibake.h"
#include "data/noise/words.h"

namespace attend {
namespace {

std::string misread_as(const char* encoding, std::string_view utf8) {
  std::string text;
  return icu::UnicodeString(utf8.data(), static_cast<int32_t>(utf8.size()), encoding)
      .toUTF8String(text);
}

TEST(Mojibake, IsWhatIcuMakesOfUtf8InAnotherEncodingAndNotTheTextItself) {
  for (const char* text : {"für", "Männer", "Straße", "don’t", "5 €", "déjà vu", "žłobik", "čaj",
                           "Привет", "Γειά", "سلام", "犬が走る", "नमस्ते", "ok 😀", "1\u00A0000"}) {
    EXPECT_FALSE(has_mojibake(text)) << text;
    for (const char* encoding : {"windows-1252", "ISO-8859-1"})
      EXPECT_TRUE(has_mojibake(misread_as(encoding, text))) << text << " as " << encoding;
  }
}

TEST(Mojibake, IsNotRealTextThatHappensToSpellUtf8) {
  for (const char* text : {"„groß“", "«\u00A0l’été\u00A0»", "“AMANHÃ”", "”HYVÄ”", "Úžasný", "nížší",
                           "NESCAFÉ®", "café…”", "SÃO PAULO", "Âge", "5 Å²", "Å"}) {
    EXPECT_FALSE(has_mojibake(text)) << text;
  }
}

TEST(ScannedSentence, TellsWordsFromNamesNumbersAndCode) {
  using enum Word::Kind;
  ScannedSentence sentence;
  sentence.scan("Open <b>file_name</b> on A4, à l'été 犬が.\"");
  std::vector<Word::Kind> kinds(sentence.words.size());
  std::ranges::transform(sentence.words, kinds.begin(), &Word::kind);
  EXPECT_EQ(kinds, (std::vector{kCapitalized, kCode, kCode, kCode, kCode, kPlain, kNumber, kPlain,
                                kPlain, kPlain, kPlain, kPlain}));
  EXPECT_EQ(sentence.digits, 1);
  EXPECT_TRUE(sentence.has_closing_mark);

  sentence.scan("Häuser häusern HÄUSER Häuschen");
  const std::vector<Word>& forms = sentence.words;
  EXPECT_EQ(forms[0].hash, forms[2].hash);
  EXPECT_NE(forms[0].hash, forms[1].hash);
  EXPECT_EQ(forms[0].stem, forms[1].stem);
  EXPECT_NE(forms[0].stem, forms[3].stem);
}

// Word n translates to 100 + n.
TEST(Lexicon, ExplainsTheWordsThatAreTranslatedAndNoOthers) {
  std::vector<StemPair> pairs;
  for (uint32_t i = 0; i < 2000; ++i) {
    const uint32_t a = i % 20, b = 20 + i % 23, c = 50 + i % 29;
    pairs.push_back({{a, b, c}, {100 + a, 100 + b, 100 + c}});
  }
  WordEvidence evidence;
  Lexicon(pairs).explain({{3, 25, 60, 777, 888}, {103, 125, 161, 777}}, evidence);
  for (const float explained : {evidence.source[0], evidence.source[1], evidence.source[3],
                                evidence.target[0], evidence.target[1]}) {
    EXPECT_GT(explained, 0.5);
  }
  EXPECT_LT(evidence.source[2], -0.5);
  EXPECT_LT(evidence.target[2], -0.5);
  EXPECT_EQ(evidence.source[4], 0);  // of which it knows nothing
}

}  // namespace
}  // namespace attend
