#include "data/noise/character_classes.h"

#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include <string_view>
#include <vector>

#include "core/base/errors.h"
#include "data/text/characters.h"

namespace attend {
namespace {

UScriptCode script_of(char32_t character) {
  return static_cast<UScriptCode>(u_getIntPropertyValue(character, UCHAR_SCRIPT));
}

CharacterClass::Kind kind_of(char32_t character) {
  using Kind = CharacterClass::Kind;
  const uint32_t category = U_MASK(u_charType(character));
  // U+2581 is the space of text that SentencePiece has split.
  if (u_isUWhiteSpace(character) != 0 || character == U'\u2581') return Kind::kSpace;
  if (!is_visible(character)) return Kind::kIgnored;
  if ((category & U_GC_N_MASK) != 0) return Kind::kDigit;
  if ((category & (U_GC_L_MASK | U_GC_M_MASK)) != 0) {
    // The mark that lengthens a kana's vowel belongs to no one script.
    const bool is_unspaced =
        uscript_breaksBetweenLetters(script_of(character)) != 0 || character == U'ー';
    return is_unspaced ? Kind::kUnspacedLetter : Kind::kLetter;
  }
  // Tokenizers escape the first three, and people type the others for quotation marks.
  const bool serves_as_punctuation =
      std::u32string_view(U"<>|`´").find(character) != std::u32string_view::npos;
  return (category & U_GC_P_MASK) != 0 || serves_as_punctuation ? Kind::kPunctuation
                                                                : Kind::kSymbol;
}

uint8_t letters_in(char32_t letter) {
  if (u_hasBinaryProperty(letter, UCHAR_IDEOGRAPHIC) != 0) return 3;
  return u_getIntPropertyValue(letter, UCHAR_EAST_ASIAN_WIDTH) == U_EA_WIDE ? 2 : 1;
}

std::array<char32_t, 2> folded(char32_t character) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* folding = icu::Normalizer2::getNFKCCasefoldInstance(status);
  if (folding == nullptr) throw Error("cannot fold text: {}", u_errorName(status));
  icu::UnicodeString text;
  if (folding->getRawDecomposition(character, text) == 0) return {character};
  text = folding->normalize(icu::UnicodeString(static_cast<UChar32>(character)), status);
  std::array<UChar32, 2> result{};
  const int32_t length = text.toUTF32(result.data(), result.size(), status);
  if (length == 0 || length > std::ssize(result)) return {character};
  return {static_cast<char32_t>(result[0]), static_cast<char32_t>(result[1])};
}

}  // namespace

CharacterClass character_class(char32_t character) {
  using Kind = CharacterClass::Kind;
  const Kind kind = kind_of(character);
  const bool is_letter = kind == Kind::kLetter || kind == Kind::kUnspacedLetter;
  return {.folded = folded(character),
          .kind = kind,
          .letters = is_letter ? letters_in(character) : uint8_t{0},
          .is_capital = u_isupper(character) != 0 || u_istitle(character) != 0,
          .ends_sentence = u_hasBinaryProperty(character, UCHAR_S_TERM) != 0,
          .may_compose = u_getIntPropertyValue(character, UCHAR_NFC_QUICK_CHECK) != UNORM_YES};
}

std::span<const CharacterClass> classes_of_first_plane() {
  static const std::vector<CharacterClass> table = [] {
    std::vector<CharacterClass> classes(0x10000);
    for (char32_t character = 0; character < classes.size(); ++character) {
      classes[character] = character_class(character);
    }
    return classes;
  }();
  return table;
}

}  // namespace attend
