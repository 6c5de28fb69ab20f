#pragma once

#include <array>
#include <string_view>

// The words of the demo's grammar. No English form has two entries, so that no sentence has two
// translations.
namespace attend::demo {

using Word = std::string_view;

enum Gender { kDer, kDie, kDas };
enum Case { kNominative, kAccusative, kDative };

struct Entry {
  Word english, german;
};

// Only nouns that keep their form in all three cases: no "der Junge, den Jungen".
struct Noun {
  Word english;
  Gender gender;
  Word german;
};

using Declension = std::array<std::array<Word, 3>, 3>;  // [case][gender]

struct Determiner {
  Word english;
  Declension german;
  Declension adjective_endings;
};

enum class Takes {
  kThing,      // in the accusative
  kBeing,      // in the accusative
  kRecipient,  // a being in the dative
  kBoth,       // a recipient, then a thing
};

struct VerbForms {
  Word infinitive, present, participle;
};

// Only verbs whose perfect is formed with "haben".
struct Verb {
  VerbForms english, german;
  Takes takes;
};

// clang-format off
inline constexpr Declension kWeakEndings = {{
    // der  die   das
    {"e",  "e",  "e"},    // nominative
    {"en", "e",  "e"},    // accusative
    {"en", "en", "en"},   // dative
}};

inline constexpr Declension kMixedEndings = {{
    {"er", "e",  "es"},
    {"en", "e",  "es"},
    {"en", "en", "en"},
}};

inline constexpr auto kDeterminers = std::to_array<Determiner>({
    {"the", {{{"der",    "die",    "das"},
              {"den",    "die",    "das"},
              {"dem",    "der",    "dem"}}},    kWeakEndings},
    {"a",   {{{"ein",    "eine",   "ein"},
              {"einen",  "eine",   "ein"},
              {"einem",  "einer",  "einem"}}},  kMixedEndings},
    {"my",  {{{"mein",   "meine",  "mein"},
              {"meinen", "meine",  "mein"},
              {"meinem", "meiner", "meinem"}}}, kMixedEndings},
});

inline constexpr auto kBeings = std::to_array<Noun>({
    {"man",     kDer, "Mann"},    {"woman",    kDie, "Frau"},       {"child",   kDas, "Kind"},
    {"father",  kDer, "Vater"},   {"mother",   kDie, "Mutter"},     {"girl",    kDas, "Mädchen"},
    {"brother", kDer, "Bruder"},  {"sister",   kDie, "Schwester"},  {"baby",    kDas, "Baby"},
    {"uncle",   kDer, "Onkel"},   {"aunt",     kDie, "Tante"},      {"horse",   kDas, "Pferd"},
    {"king",    kDer, "König"},   {"queen",    kDie, "Königin"},    {"sheep",   kDas, "Schaf"},
    {"teacher", kDer, "Lehrer"},  {"daughter", kDie, "Tochter"},    {"pig",     kDas, "Schwein"},
    {"dog",     kDer, "Hund"},    {"cat",      kDie, "Katze"},      {"rabbit",  kDas, "Kaninchen"},
    {"bird",    kDer, "Vogel"},   {"owl",      kDie, "Eule"},       {"ghost",   kDas, "Gespenst"},
});

inline constexpr auto kThings = std::to_array<Noun>({
    {"table",   kDer, "Tisch"},   {"lamp",     kDie, "Lampe"},      {"book",    kDas, "Buch"},
    {"chair",   kDer, "Stuhl"},   {"bag",      kDie, "Tasche"},     {"picture", kDas, "Bild"},
    {"ball",    kDer, "Ball"},    {"bottle",   kDie, "Flasche"},    {"car",     kDas, "Auto"},
    {"hat",     kDer, "Hut"},     {"cup",      kDie, "Tasse"},      {"bicycle", kDas, "Fahrrad"},
    {"coat",    kDer, "Mantel"},  {"clock",    kDie, "Uhr"},        {"shirt",   kDas, "Hemd"},
    {"basket",  kDer, "Korb"},    {"flower",   kDie, "Blume"},      {"boat",    kDas, "Boot"},
    {"spoon",   kDer, "Löffel"},  {"fork",     kDie, "Gabel"},      {"knife",   kDas, "Messer"},
    {"carpet",  kDer, "Teppich"}, {"guitar",   kDie, "Gitarre"},    {"pillow",  kDas, "Kissen"},
});

inline constexpr auto kPlaces = std::to_array<Noun>({
    {"garden",  kDer, "Garten"},  {"kitchen",  kDie, "Küche"},      {"house",   kDas, "Haus"},
    {"forest",  kDer, "Wald"},    {"school",   kDie, "Schule"},     {"village", kDas, "Dorf"},
    {"tower",   kDer, "Turm"},    {"church",   kDie, "Kirche"},     {"castle",  kDas, "Schloss"},
});

inline constexpr auto kAdjectivesOfBeings = std::to_array<Entry>({
    {"young", "jung"},  {"sad", "traurig"},   {"clever", "klug"},     {"happy", "glücklich"},
    {"small", "klein"}, {"brave", "mutig"},   {"hungry", "hungrig"},  {"polite", "höflich"},
});

inline constexpr auto kAdjectivesOfThings = std::to_array<Entry>({
    {"old", "alt"},     {"new", "neu"},       {"big", "groß"},        {"beautiful", "schön"},
    {"red", "rot"},     {"green", "grün"},    {"blue", "blau"},       {"yellow", "gelb"},
});

inline constexpr auto kVerbs = std::to_array<Verb>({
    {{"buy",   "buys",    "bought"},  {"kaufen",    "kauft",    "gekauft"},   Takes::kThing},
    {{"sell",  "sells",   "sold"},    {"verkaufen", "verkauft", "verkauft"},  Takes::kThing},
    {{"find",  "finds",   "found"},   {"finden",    "findet",   "gefunden"},  Takes::kThing},
    {{"carry", "carries", "carried"}, {"tragen",    "trägt",    "getragen"},  Takes::kThing},
    {{"wash",  "washes",  "washed"},  {"waschen",   "wäscht",   "gewaschen"}, Takes::kThing},
    {{"steal", "steals",  "stolen"},  {"stehlen",   "stiehlt",  "gestohlen"}, Takes::kThing},
    {{"see",   "sees",    "seen"},    {"sehen",     "sieht",    "gesehen"},   Takes::kBeing},
    {{"hear",  "hears",   "heard"},   {"hören",     "hört",     "gehört"},    Takes::kBeing},
    {{"visit", "visits",  "visited"}, {"besuchen",  "besucht",  "besucht"},   Takes::kBeing},
    {{"wake",  "wakes",   "woken"},   {"wecken",    "weckt",    "geweckt"},   Takes::kBeing},
    {{"help",  "helps",   "helped"},  {"helfen",    "hilft",    "geholfen"},  Takes::kRecipient},
    {{"thank", "thanks",  "thanked"}, {"danken",    "dankt",    "gedankt"},   Takes::kRecipient},
    {{"give",  "gives",   "given"},   {"geben",     "gibt",     "gegeben"},   Takes::kBoth},
    {{"show",  "shows",   "shown"},   {"zeigen",    "zeigt",    "gezeigt"},   Takes::kBoth},
    {{"bring", "brings",  "brought"}, {"bringen",   "bringt",   "gebracht"},  Takes::kBoth},
});

inline constexpr auto kModals = std::to_array<Entry>({
    {"can", "kann"}, {"must", "muss"}, {"may", "darf"}, {"will", "wird"},
});

// Of place, so with the dative.
inline constexpr auto kPrepositions = std::to_array<Entry>({
    {"in", "in"}, {"behind", "hinter"}, {"beside", "neben"}, {"outside", "vor"},
});

inline constexpr auto kAdverbs = std::to_array<Entry>({
    {"today", "heute"},        {"now", "jetzt"},            {"then", "dann"},
    {"perhaps", "vielleicht"}, {"unfortunately", "leider"}, {"hopefully", "hoffentlich"},
});

// A verb, and the conjunction that opens a subordinate clause after it.
inline constexpr auto kLinks = std::to_array<Entry>({
    {"says that", "sagt, dass"},       {"knows that", "weiß, dass"},
    {"hopes that", "hofft, dass"},     {"asks whether", "fragt, ob"},
    {"laughs because", "lacht, weil"}, {"sleeps although", "schläft, obwohl"},
});
// clang-format on

}  // namespace attend::demo
