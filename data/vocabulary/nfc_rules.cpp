#include "data/vocabulary/nfc_rules.h"

#include <fmt/ranges.h>
#include <sentencepiece_trainer.h>
#include <sys/mman.h>
#include <unicode/caniter.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/uniset.h>
#include <unicode/usetiter.h>
#include <unistd.h>

#include <cstdio>

#include "core/base/errors.h"
#include "data/text/characters.h"
#include "data/vocabulary/segmenter.h"

namespace attend {
namespace {

using icu::UnicodeString;
using sentencepiece::SentencePieceNormalizer;

// A line of SentencePiece's rule file: "41 300<TAB>C0". Of the rules that match, the longest wins.
std::string rule(const UnicodeString& from, const UnicodeString& to) {
  const auto in_hex = [](const UnicodeString& text) {
    std::vector<UChar32> characters;
    for (int32_t at = 0; at < text.length(); at = text.moveIndex32(at, 1)) {
      characters.push_back(text.char32At(at));
    }
    return fmt::format("{:X}", fmt::join(characters, " "));
  };
  return in_hex(from) + '\t' + in_hex(to) + '\n';
}

std::vector<UChar32> characters_in(const char16_t* pattern) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::UnicodeSet set(pattern, status);
  if (status > U_ZERO_ERROR) throw Error("ICU lacks its data: {}", u_errorName(status));
  std::vector<UChar32> characters;
  for (icu::UnicodeSetIterator each(set); each.next() != 0;) {
    characters.push_back(each.getCodepoint());
  }
  return characters;
}

std::string cleaning_rules() {
  std::string rules = rule(u"\u2581", static_cast<UChar32>(kEscapedWordMark));
  // No rule can match U+0000. Vocabulary::decode() leaves it out.
  for (const UChar32 character : characters_in(u"[\u00AD\uFEFF[:Cc:][:Zl:][:Zp:]-[\\x00]]")) {
    rules += rule(character, is_plain_space(character) ? u" " : u"");
  }
  return rules;
}

// Every other spelling of each character that has several.
std::string composing_rules() {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* nfc = icu::Normalizer2::getNFCInstance(status);
  icu::CanonicalIterator spellings(u"", status);
  std::string rules;
  for (const UChar32 character : characters_in(u"[[:NFD_Quick_Check=No:]-[가-힣]]")) {
    const UnicodeString normal = nfc->normalize(character, status);
    spellings.setSource(character, status);
    for (UnicodeString other; (other = spellings.next()).isBogus() == 0;) {
      if (other != normal) rules += rule(other, normal);
    }
  }
  // The iterator would take seconds to find that a Hangul syllable has at most these two.
  for (const UChar32 syllable : characters_in(u"[가-힣]")) {
    UnicodeString letters;
    UnicodeString two_parts;
    nfc->getDecomposition(syllable, letters);
    nfc->getRawDecomposition(syllable, two_parts);
    rules += rule(letters, syllable);
    if (two_parts != letters) rules += rule(two_parts, syllable);
  }
  return rules;
}

// The vowel and tone marks of Arabic, Hebrew, Thai and Indic scripts are typed in either order.
// Rules cannot sort any run of marks, as NFC does: Vocabulary::decode() sorts what is left.
std::string ordering_rules() {
  constexpr int kFirstClassOfAccents = 200;
  std::vector<UChar32> marks = characters_in(u"[:^Canonical_Combining_Class=0:]");
  std::erase_if(marks,
                [](UChar32 mark) { return u_getCombiningClass(mark) >= kFirstClassOfAccents; });
  std::string rules;
  for (const UChar32 first : marks) {
    for (const UChar32 second : marks) {
      if (u_getCombiningClass(first) > u_getCombiningClass(second) &&
          ublock_getCode(first) == ublock_getCode(second)) {
        rules += rule(UnicodeString(first).append(second), UnicodeString(second).append(first));
      }
    }
  }
  return rules;
}

void set_field(const SentencePieceNormalizer& normalizer, const char* field, const char* value) {
  check_status(sentencepiece::SentencePieceTrainer::SetProtoField(
      field, value, normalizer.mutable_normalizer_spec()));
}

// SentencePiece reads rules only from a file, and would store its path in the model.
void compile_rules(const std::string& rules, SentencePieceNormalizer& normalizer) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(
      ::fdopen(::memfd_create("rules", MFD_CLOEXEC), "w"), std::fclose);
  if (!file || std::fputs(rules.c_str(), file.get()) < 0 || std::fflush(file.get()) != 0) {
    throw Error("cannot write the normalization rules: {}", std::strerror(errno));
  }
  check_status(normalizer.LoadFromRuleTSV(fmt::format("/proc/self/fd/{}", ::fileno(file.get()))));
  set_field(normalizer, "normalization_rule_tsv", "");
}

void leave_spaces_alone(const SentencePieceNormalizer& normalizer) {
  for (const char* field : {"add_dummy_prefix", "escape_whitespaces", "remove_extra_whitespaces"}) {
    set_field(normalizer, field, "false");
  }
}

// A model's field 5 is of the same type as its normalizer, field 3, and is applied after decoding.
std::string denormalizer_field() {
  SentencePieceNormalizer normalizer;
  compile_rules(rule(static_cast<UChar32>(kEscapedWordMark), u"\u2581"), normalizer);
  leave_spaces_alone(normalizer);
  std::string field = normalizer.serialized_model_proto();
  constexpr int kIsMessage = 2;
  field.front() = 5 << 3 | kIsMessage;
  return field;
}

}  // namespace

NfcRules::NfcRules() : normalizer_(std::make_unique<SentencePieceNormalizer>()) {
  silence_sentencepiece();
  compile_rules(cleaning_rules() + composing_rules() + ordering_rules(), *normalizer_);
  set_field(*normalizer_, "name", "attend_nfc");
  model_fields_ = normalizer_->serialized_model_proto() + denormalizer_field();
  leave_spaces_alone(*normalizer_);
}

NfcRules::~NfcRules() = default;

std::string NfcRules::apply(std::string_view text) const {
  return normalizer_->Normalize(text);
}

// Protocol buffers that are joined parse as one, in which the later fields win.
std::string NfcRules::added_to(const std::string& model) const {
  sentencepiece::SentencePieceProcessor merged;
  check_status(merged.LoadFromSerializedProto(model + model_fields_));
  return merged.serialized_model_proto();
}

}  // namespace attend
