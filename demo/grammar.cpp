#include "demo/grammar.h"

#include <cctype>
#include <initializer_list>

#include "demo/lexicon.h"

// No expression here draws twice from `random`, except inside braces: C++ leaves the order of a
// call's arguments to the compiler, and the corpus must be the same everywhere.
namespace attend::demo {
namespace {

const auto& pick(Random& random, const auto& table) {
  return table[random.below(table.size())];
}

bool one_in(Random& random, uint64_t cases) {
  return random.below(cases) == 0;
}

// Leaves out the parts that are empty.
std::string join(std::initializer_list<Word> parts) {
  std::string text;
  for (const Word part : parts) {
    if (!text.empty() && !part.empty()) text += ' ';
    text += part;
  }
  return text;
}

Phrase join(const Phrase& first, const Phrase& second) {
  return {join({first.english, second.english}), join({first.german, second.german})};
}

Phrase as_phrase(const Entry& entry) {
  return {std::string(entry.english), std::string(entry.german)};
}

// an old hat: einen alten Hut
Phrase noun_phrase(Random& random, const auto& nouns, const auto& adjectives, Case noun_case) {
  const Determiner& determiner = pick(random, kDeterminers);
  const Noun& noun = pick(random, nouns);
  Phrase adjective;
  if (one_in(random, 2)) {
    adjective = as_phrase(pick(random, adjectives));
    adjective.german += determiner.adjective_endings[noun_case][noun.gender];
  }
  const std::string rest = join({adjective.english, noun.english});
  const bool needs_an = determiner.english == "a" && rest.find_first_of("aeiou") == 0;
  return {join({needs_an ? "an" : determiner.english, rest}),
          join({determiner.german[noun_case][noun.gender], adjective.german, noun.german})};
}

Phrase being(Random& random, Case noun_case) {
  return noun_phrase(random, kBeings, kAdjectivesOfBeings, noun_case);
}

Phrase thing(Random& random) {
  return noun_phrase(random, kThings, kAdjectivesOfThings, kAccusative);
}

// behind the old church: hinter der alten Kirche
Phrase place(Random& random) {
  const Phrase preposition = as_phrase(pick(random, kPrepositions));
  Phrase phrase = join(preposition, noun_phrase(random, kPlaces, kAdjectivesOfThings, kDative));
  constexpr Word kContracted = "in dem";
  if (phrase.german.starts_with(kContracted)) phrase.german.replace(0, kContracted.size(), "im");
  return phrase;
}

Phrase objects(Random& random, Takes takes) {
  if (takes == Takes::kThing) return thing(random);
  if (takes == Takes::kBeing) return being(random, kAccusative);
  const Phrase recipient = being(random, kDative);
  return takes == Takes::kBoth ? join(recipient, thing(random)) : recipient;
}

struct Clause {
  Phrase subject;
  Entry finite;      // the verb that agrees with the subject: buys, can, has
  Entry non_finite;  // the one that follows a modal or "has": buy, bought
  Phrase rest;

  std::string english() const {
    return join({subject.english, finite.english, non_finite.english, rest.english});
  }
};

Clause random_clause(Random& random) {
  const Verb& verb = pick(random, kVerbs);
  Clause clause{.subject = being(random, kNominative), .rest = objects(random, verb.takes)};
  if (one_in(random, 4)) clause.rest = join(clause.rest, place(random));
  if (one_in(random, 3)) {
    clause.finite = {verb.english.present, verb.german.present};
  } else if (one_in(random, 2)) {
    clause.finite = pick(random, kModals);
    clause.non_finite = {verb.english.infinitive, verb.german.infinitive};
  } else {
    clause.finite = {"has", "hat"};
    clause.non_finite = {verb.english.participle, verb.german.participle};
  }
  return clause;
}

// the man has bought a hat: der Mann hat einen Hut gekauft
Phrase subject_first(const Clause& clause) {
  const auto& [subject, finite, non_finite, rest] = clause;
  return {clause.english(), join({subject.german, finite.german, rest.german, non_finite.german})};
}

// (today) the man has bought a hat: (heute) hat der Mann einen Hut gekauft
Phrase verb_first(const Clause& clause) {
  const auto& [subject, finite, non_finite, rest] = clause;
  return {clause.english(), join({finite.german, subject.german, rest.german, non_finite.german})};
}

// (because) the man has bought a hat: (weil) der Mann einen Hut gekauft hat
Phrase verb_last(const Clause& clause) {
  const auto& [subject, finite, non_finite, rest] = clause;
  return {clause.english(), join({subject.german, rest.german, non_finite.german, finite.german})};
}

Phrase random_statement(Random& random) {
  const Clause clause = random_clause(random);
  if (one_in(random, 3)) return subject_first(clause);
  if (one_in(random, 2)) return join(as_phrase(pick(random, kAdverbs)), verb_first(clause));
  const Phrase speaker = being(random, kNominative);
  return join(join(speaker, as_phrase(pick(random, kLinks))), verb_last(clause));
}

// Every sentence begins with an ASCII letter.
std::string punctuate(std::string text) {
  text.front() = static_cast<char>(std::toupper(text.front()));
  return text + '.';
}

}  // namespace

Phrase random_sentence(Random& random) {
  const Phrase statement = random_statement(random);
  return {punctuate(statement.english), punctuate(statement.german)};
}

}  // namespace attend::demo
