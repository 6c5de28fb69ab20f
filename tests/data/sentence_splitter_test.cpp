#include "data/text/sentence_splitter.h"

#include "data/text/abbreviations.h"
#include "data/text/characters.h"
#include "data/text/openers.h"
#include "tests/support/scratch.h"

namespace attend {
namespace {

// Splits `marked` without its bars, and expects the sentences to end at them.
void expect_sentences(const std::string& language, const std::string& marked) {
  std::string line = marked;
  std::erase(line, '|');
  std::string found;
  for (const std::string_view sentence : SentenceSplitter(language).split(line)) {
    found.append(found.empty() ? "" : "|").append(sentence);
  }
  EXPECT_EQ(found, marked);
}

TEST(SentenceSplitter, EndsSentencesInAnyScript) {
  expect_sentences("en", "");
  expect_sentences("en", "A dog runs. |Does it?  |\"Yes!\" |It does");
  expect_sentences("ja", "犬が走る。|猫は寝る？|はい。");
  expect_sentences("hi", "कुत्ता दौड़ता है। |बिल्ली सोती है।");
}

TEST(SentenceSplitter, GoesOnAfterAbbreviationsInitialsAndNumbers) {
  expect_sentences("en", "Mr. Smith paid 3.50 to J. R. Jones. |He was 42. |That is all.");
  expect_sentences("en", "J.R.R. Tolkien wrote... |Then he slept.");
  expect_sentences("en", "1. Open the door. |2. Close it.");
  expect_sentences("de-AT", "Am 3. Oktober kam Dr. Weber. |Er blieb z. B. hier.");
  expect_sentences("en", "Dr. Weber has an app. |Sgt. Smith has none.");
  expect_sentences("nl", "Dat is Job. |Hij loopt.");  // which English would shorten
}

TEST(SentenceSplitter, BeginsASentenceWithANumberOnlyAfterAPlainWord) {
  expect_sentences("en", "Two died. |20 others fled approx. 3 km, says vol. 2 of Fig. 5 here.");
  expect_sentences("de", "Er stürzte. |3 mal zahlte er inkl. 19 vom Hundert.");
}

TEST(SentenceSplitter, NeedsNoCapitalsInALineWithoutAny) {
  expect_sentences("en", "a dog runs. |mr. and mrs. smith sleep . |él no.");
  expect_sentences("nl", "Een dier, bijv. een hond.");
}

TEST(SentenceSplitter, KeepsAddressesWhole) {
  expect_sentences("",
                   "Open https://example.org/find?Q=dog!now. |See a.org/b?v=7 too. |Why?|Because.");
  expect_sentences("", "请看example.org/a?b=1。|好吗?|好。");
}

TEST(SentenceSplitter, KeepsQuotationsWholeAndWithTheirSpeakers) {
  expect_sentences("",
                   "Il a dit : « Viens ici ! » |« Où vas-tu ? » demanda la femme. |Le chat dort.");
  expect_sentences("", "He said: \"Stop. Sit down.\" |\"Why?\" Tom asked her. |\"Go!\" she cried.");
  expect_sentences(
      "", "„Halt! Wer da?“, rief er. |»Ich bin es. |Anna.« |Sie kam (spät. Wie immer) heim.");
  expect_sentences("", "— Viens-tu ? demanda-t-il. |Il n'a rien dit. |C'est tout.");
  expect_sentences("", "「行こう。早く！」と言った。|雨だ。");
}

TEST(SentenceSplitter, SplitsAQuotationThatIsLongOrOpenOrAlone) {
  expect_sentences("", "\"A dog runs. |A cat sleeps.\" |\"Stop. Go!\" she cried.");
  expect_sentences(
      "", "He said: \"A dog runs on the beach. |A woman rides a bike. |Two men play football.\"");
  expect_sentences("", "The '90s band plays. |The boys' ball is red :( So. |It is gone :)");
  expect_sentences("",
                   "\"One is here. |Two is here. |Three is here. |Four is here.\" |Five is not.");
  expect_sentences("", "\"One is here. |It is long. |Three is here.");
  expect_sentences("", "C'est fini ! » |Il part. |« Adieu ! »");
}

TEST(SentenceSplitter, WithoutALanguageTakesNoWordForAnAbbreviation) {
  expect_sentences("",
                   "Am 3. Oktober kam Hr. Weber bzw. Sra. Sol, z.B. Anna. |I saw a cat. |He was "
                   "42. |Go out. |Now.");
  expect_sentences("", "A man is walking. |a dog follows, ehem. ein Wolf.");
  expect_sentences("", "▁Dr . ▁Weber ▁kam . |▁Er ▁blieb .");
}

TEST(SentenceSplitter, SeesAnEndThroughMarkupAndAfterAnAbbreviation) {
  expect_sentences("", "A dog runs. |<b>A cat</b> sleeps.</p> |It purrs.<br>|Go <i>now</i>. <br>");
  expect_sentences("", "A dog runs. |{name} has left. |%s has come. %d");
  expect_sentences("",
                   "He sleeps at 5 p.m. |The dog runs… |It has a B. |She sings, e.g. The wall.");
  expect_sentences("", "A dog runs. |a cat sleeps.");
}

TEST(SentenceSplitter, LearnsAbbreviationsFromSentences) {
  const std::vector<std::string> text{"Bydlí na ul. Dlouhá.", "Je to 3. Armáda.",
                                      "Na ul. Krátká je 1. Armáda.", "Je pes. Je pes. Tady je pes.",
                                      "To je pes a ne kočka."};
  const Abbreviations found = abbreviations_in(text);
  EXPECT_THAT(found.words, testing::ElementsAre("ul."));
  EXPECT_THAT(
      SentenceSplitter("", {.abbreviations = found}).split("Ve 2. Patře, ul. Nová. Je pes."),
      testing::SizeIs(2));
}

TEST(SentenceSplitter, FindsACaptionWithoutAPeriodByTheWordAfterIt) {
  std::vector<std::string> text;
  for (int i = 0; i < 20; ++i)
    text.insert(text.end(), {"The dog sees the cat", "Tom runs.", "May we, in May too?", "we may"});
  SentenceSplitter splitter("", {.openers = openers_in(text)});
  EXPECT_THAT(openers_in(text), testing::ElementsAre("The"));
  EXPECT_THAT(splitter.split("A red ball The dog is from The Hague. It runs."),
              testing::ElementsAre("A red ball ", "The dog is from The Hague. ", "It runs."));
  EXPECT_THAT(splitter.split("She read The old man twice."), testing::SizeIs(1));
}

TEST(SentenceSplitter, RefusesWhatIsNoLanguage) {
  EXPECT_THAT([] { SentenceSplitter("english"); }, is_refused_with("'english'", "pt-BR"));
}

TEST(TakesSpaceAfter, IsFalseForChineseAndJapanese) {
  EXPECT_TRUE(takes_space_after("One."));
  EXPECT_FALSE(takes_space_after("犬が走る。"));
  EXPECT_FALSE(takes_space_after("“走。”"));
}

}  // namespace
}  // namespace attend
