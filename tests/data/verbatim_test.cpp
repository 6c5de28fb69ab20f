#include <gmock/gmock.h>

#include "core/base/utf8.h"
#include "data/verbatim/restore/invented_spans.h"
#include "data/verbatim/restore/place_elements.h"
#include "data/verbatim/restore/stand_ins.h"
#include "data/verbatim/spans.h"

namespace attend {
namespace {

// The text with each span between ⟦ and ⟧.
std::string with_spans_shown(std::string text) {
  const std::vector<VerbatimSpan> spans = find_verbatim(text);
  for (auto span = spans.rbegin(); span != spans.rend(); ++span)
    text.insert(span->bytes.end, "⟧").insert(span->bytes.begin, "⟦");
  return text;
}

TEST(FindVerbatim, FindsEachKindAndLeavesProseAlone) {
  for (const std::string shown : {
           "⟦<a href=\"x>y\" id='1'>⟧link⟦</a>⟧⟦<br>⟧⟦<x id=1 />⟧⟦<!-- a <b> -->⟧",
           "⟦<0>⟧one⟦</0>⟧, ⟦<video controls>⟧⟦</video>⟧ R⟦&amp;⟧D ⟦&#233;⟧ AT&T; & co",
           "if a < b and c > d, x<3, a<b and c>d, <-- <=> <1>",
           "⟦%s⟧ ⟦%2$d⟧ ⟦%-5.1f⟧ ⟦%(name)s⟧ ⟦%@⟧ ⟦%lld⟧ ⟦%1⟧ ⟦%%⟧ ⟦%PATH%⟧ ⟦%d⟧x⟦%d⟧ ⟦%s⟧⟦%s⟧",
           "⟦{}⟧ ⟦{0:N2}⟧ ⟦{name}⟧ ⟦{{ count }}⟧ ⟦${x}⟧ ⟦%{n}⟧ ⟦$user_id⟧ ⟦{% if x %}⟧",
           "⟦{n, plural, one {# file} other {# files}}⟧ {not a name}",
           "50 % de plus, 50%of it, 10%d'entre eux, %50'si, $5, US$ 3, $US 4",
           "100%-safe, 5%p.a., 3%p, Mio.Euro/Jahr, sq.ft/month, куб.м/час, 1.000.000.000/Jahr",
           "⟦12345⟧, (⟦0049301234⟧) ⟦4397⟧ 2024 123 12,345 3.14159 12345,6 A12345 ⟦12345@a.org⟧",
           "⟦<a %(link)s>⟧here⟦</a>⟧",
           "See ⟦https://a.org/x_(y)?id=4397&z=1#top⟧. Or (⟦www.a.be⟧), ⟦a.com/b⟧!",
           "<⟦jo.x+1@mail.example.org⟧>, ⟦mailto:a@b.c⟧; ⟦müller@bücher.de⟧ ⟦10.0.0.1:80/x⟧",
           "e.g. and/or i.e., 3.5/5, done.it works, at 10:30, @home, U.S./EU, km.h/m",
           "見て⟦https://a.jp/x⟧ください。⟦https://a.jp/wiki/京都⟧。",
           "⟦👩🏽‍🚀⟧ ⟦🇫🇷⟧a⟦❤️⟧",
           "⟦1️⃣⟧ ⟦😊😊⟧",
           "© ™ → 1 # क्‍ष",
       }) {
    std::string text = shown;
    for (const std::string bracket : {"⟦", "⟧"}) {
      for (size_t at = 0; (at = text.find(bracket, at)) != text.npos;)
        text.erase(at, bracket.size());
    }
    EXPECT_EQ(with_spans_shown(text), shown);
  }
}

const MarkedLine::Options kBraces{MarkedLine::Options::StandIns::kBraces};

std::vector<std::string> runs_of(std::string_view line,
                                 const MarkedLine::Options& options = kBraces) {
  const MarkedLine marked = MarkedLine::take_apart(line, options);
  std::vector<std::string> runs;
  runs.reserve(marked.runs.size());
  for (const TextRun& run : marked.runs) runs.emplace_back(slice(marked.plain, run.bytes));
  return runs;
}

TEST(MarkedLine, GivesTheModelWholeSentencesAndNothingElse) {
  using testing::ElementsAre;
  EXPECT_THAT(runs_of("<li>Mail <b>jo@example.org</b> today 😊</li>"),
              ElementsAre("Mail {0} today"));
  EXPECT_THAT(runs_of("<b>One<br>two</b>"), ElementsAre("One", "two"));
  EXPECT_THAT(runs_of("<k>Name</k><v>Age</v>"), ElementsAre("Name", "Age"));
  EXPECT_THAT(runs_of("我有<x/>个文件"), ElementsAre("我有{0}个文件"));
  EXPECT_THAT(runs_of("%s%s <b>1</b>"), ElementsAre());
  EXPECT_THAT(runs_of("<g>Hel</g><g>lo</g>"), ElementsAre("Hello"));
  EXPECT_THAT(runs_of("Run <code>make <b>all</b></code> for <x id=\"1\"/>."),
              ElementsAre("Run {0} for {1}."));
  EXPECT_THAT(runs_of("R&amp;D caf&eacute; &lt;b&gt; &nope;"), ElementsAre("R&D café <b> {0}"));
  EXPECT_THAT(runs_of("37 of %d, 1%s", {}), ElementsAre("37 of 43, 1 49"));
  EXPECT_THAT(runs_of("it &apos;s http://@@ a.org", {.is_pre_split = true}),
              ElementsAre("it &apos;s http://@@ a.org"));
}

// The line's output if the model translates its one run to `translation`. `sources` has, for each
// part of that, the part of the run that it attends to.
std::string restored(std::string_view line, std::string_view translation,
                     const std::vector<int>& sources,
                     const MarkedLine::Options& options = kBraces) {
  const MarkedLine marked = MarkedLine::take_apart(line, options);
  const TextRun& run = marked.runs.at(0);
  OutputWords words = words_of(translation, run.bytes);
  EXPECT_EQ(words.size(), sources.size());
  for (size_t i = 0; i < words.size(); ++i)
    words[i].sources = {{word_parts(marked.plain).at(sources.at(i)).bytes, 1}};
  restore_stand_ins(words, run.bytes, marked);
  drop_invented_spans(words, marked.plain, marked);
  std::string text = run.before;
  write_with_elements(words, run, marked, text);
  return text + marked.after;
}

TEST(Restoring, PutsTagsAroundTheWordsThatTranslateTheirs) {
  EXPECT_EQ(restored("the <b>red</b> <i>car</i>.", "la voiture rouge.", {0, 2, 1, 3}),
            "la <i>voiture</i> <b>rouge</b>.");
  EXPECT_EQ(restored("see <a>the <b>tool</b></a> now", "vois l'outil vite", {0, 1, 1, 2, 3}),
            "vois <a>l'<b>outil</b></a> vite");
  EXPECT_EQ(restored("<p><b>All of it</b></p>", "Tout cela", {0, 0}), "<p><b>Tout cela</b></p>");
  EXPECT_EQ(restored("go <b>as</b> I do", "geh, wie ich", {0, 1, 2, 2}), "geh, <b>wie</b> ich");
  EXPECT_EQ(restored("<b>one</b> <i>two</i> x", "un", {0}), "<b>un</b> <i></i>");
  EXPECT_EQ(restored("vote 😊 today", "votez aujourd'hui", {0, 1, 1, 1}), "votez 😊 aujourd'hui");
  EXPECT_EQ(restored("vote 😊 today", "aujourd'hui", {0, 0, 1}), "aujourd'hui 😊");
  EXPECT_EQ(restored("<b>a</b> &lt; b", "a < b & c", {0, 1, 2, 2, 2}), "<b>a</b> &lt; b &amp; c");
  EXPECT_EQ(restored("<b>a</b> < b", "a < b", {0, 1, 2}), "<b>a</b> < b");
}

TEST(Restoring, MendsWhatTheModelDoesToStandIns) {
  constexpr std::string_view kLine = "ask %s about it";  // the parts: ask { 0 } about it
  EXPECT_EQ(restored(kLine, "frag {0} danach", {0, 1, 2, 3, 4}), "frag %s danach");
  EXPECT_EQ(restored(kLine, "frag danach", {0, 4}), "frag %s danach");
  EXPECT_EQ(restored(kLine, "frag {7} danach", {0, 1, 2, 3, 4}), "frag %s danach");
  EXPECT_EQ(restored(kLine, "{0} frag {0} da", {0, 0, 0, 0, 1, 2, 3, 4}), "frag %s da");
  EXPECT_EQ(restored(kLine, "frag {0} %d <b> da", {0, 1, 2, 3, 4, 4, 4, 4, 4, 4}), "frag %s da");
  EXPECT_EQ(restored("see a.org now", "vois 37e-ci", {0, 1, 2, 2}, {}), "vois a.org e-ci");
  EXPECT_EQ(restored("call %s at five", "37 à 37 h", {1, 2, 3, 3}, {}), "%s à 37 h");
  EXPECT_EQ(restored("联系jo@x.org吧", "contact", {0}), "contact jo@x.org");
  EXPECT_EQ(restored("see https://a.org/ now", "{0}了", {1, 2, 3, 4}), "https://a.org/ 了");
}

TEST(Restoring, RemovesNothingThatMayBeProse) {
  const MarkedLine line = MarkedLine::as_plain("up 5%, see www. a. org");
  for (const char* text : {"%5 arttı", "10 %d'entre eux", "Amazon.de", "www.a.org", "<unk>"})
    EXPECT_FALSE(has_invented_spans(text, line.plain, line)) << text;
  for (const char* text : {"<b>", "{0}", "www.b.org", "😊"})
    EXPECT_TRUE(has_invented_spans(text, line.plain, line)) << text;
}

// Any of these would take hours if the time were quadratic.
TEST(MarkedLine, TakesAMegabyteOfAnything) {
  for (const std::string_view unit :
       {".", "-.", "a:// ", "<a b='", "<!--", "{a,", "%", "a@", "<i>"}) {
    std::string line;
    while (line.size() < 1 << 20) line += unit;
    EXPECT_LE(MarkedLine::take_apart(line, kBraces).runs.size(), 1) << unit;
  }
}

}  // namespace
}  // namespace attend
