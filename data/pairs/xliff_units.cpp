// The segments of XLIFF 1.2 and 2.

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <utility>

#include "core/base/utf8.h"
#include "core/side.h"
#include "data/pairs/unit_reader.h"

namespace attend {
namespace {

// What an entry of a map is taken to cost beside its text, towards a unit's limit.
constexpr size_t kBytesOfEntry = 128;

// A tracked change of Trados or memoQ.
bool is_deletion(const Element& element) {
  const std::string_view type = element["mtype"];
  return element.name == "mrk" && (type == "x-sdl-deleted" || type == "x-sdl-feedback-deleted" ||
                                   element["tctype"] == "del");
}

// The inline elements of XLIFF 1.2 whose content is a code, and not text.
bool holds_code(const Element& element) {
  return element.name == "ph" || element.name == "bpt" || element.name == "ept" ||
         element.name == "it";
}

// In XLIFF 1.2 a <trans-unit> holds a <source> and a <target>. If a tool has split them into
// sentences, <seg-source> and <target> have a <mrk mtype="seg"> for each. In XLIFF 2 a <unit> holds
// a <segment> for each sentence, and keeps the content of their inline codes in <data> elements.
class XliffReader : public UnitReader {
 public:
  explicit XliffReader(const std::string& path) : UnitReader(path, "xliff") {}

 private:
  void start(const Element& element) override {
    if (skipped_depth_ > 0) return;
    if (side_) return start_inline(element);
    const std::string_view name = element.name;
    if (pair_depth_ > 0) return start_within_pair(element);
    if (name == "xliff" || name == "file") note_languages(element);
    note_translatable(element);
    if (name == "trans-unit" || name == "unit") {
      // gettext's converters keep a catalogue's header as a unit.
      if (!translatable_.back() || element["restype"] == "x-gettext-domain-header")
        return skip_element();
      data_.clear();
      begin_unit();
    }
    if (name == "trans-unit" || name == "segment") {
      start_pair();
    } else if (name == "matches" || name == "header" || name == "resourceData") {
      skip_element();  // whatever they hold is not the file's own text
    } else if (name == "data" && may_hold(kBytesOfEntry + element["id"].size())) {
      start_text(Side::kSource, data_[std::string(element["id"])]);
    }
  }

  // Tools keep suggestions and earlier versions in further elements, with sources and targets too.
  void start_within_pair(const Element& element) {
    // Such a target holds the source, or nothing, until someone translates it.
    const bool is_new = element["state"] == "new" || element["state"] == "needs-translation";
    if (element.name == "source") {
      start_text(Side::kSource, whole_.source);
    } else if (element.name == "seg-source") {
      start_text(Side::kSource, between_sentences_);
    } else if (element.name == "target" && !is_new) {
      start_text(Side::kTarget, whole_.target);
    } else {
      skip_element();
    }
  }

  void end(std::string_view /*name*/) override {
    if (skipped_depth_ > 0) {
      if (depth() == skipped_depth_) resume_after_skip();
    } else if (side_ && depth() > text_depth_) {
      end_inline();
    } else if (side_) {
      side_.reset();
      collect_into(text_ = nullptr);
    } else if (depth() == pair_depth_) {
      end_pair();
    }
  }

  void note_languages(const Element& element) {
    const bool is_root = element.name == "xliff";
    const BothSides<std::string_view> given{element[is_root ? "srcLang" : "source-language"],
                                            element[is_root ? "trgLang" : "target-language"]};
    for (const Side side : kSides) {
      if (!given[side].empty()) languages_[side] = language_named(given[side]);
    }
    if (lower_case(languages_.source) == lower_case(languages_.target))
      languages_.target = "target";
  }

  // An element without the attribute `translate` is as its parent.
  void note_translatable(const Element& element) {
    translatable_.resize(depth(), true);
    const std::string_view own = element["translate"];
    translatable_.push_back(own.empty() ? translatable_.back() : own != "no");
  }

  void skip_element() {
    skipped_depth_ = depth();
    collect_into(nullptr);
  }

  void resume_after_skip() {
    skipped_depth_ = 0;
    collect_into(text_);
  }

  void start_pair() {
    pair_depth_ = depth();
    begin_unit();
    whole_ = {};
    between_sentences_.clear();
    sentences_.clear();
    places_.clear();
  }

  void start_text(Side side, std::string& text) {
    side_ = side;
    text_depth_ = depth();
    sentences_without_id_ = 0;
    collect_into(text_ = &text);
  }

  void start_inline(const Element& element) {
    if (is_deletion(element)) return skip_element();
    const bool is_sentence = element.name == "mrk" && element["mtype"] == "seg";
    open_inlines_.push_back({.outer_text = is_sentence ? text_ : nullptr,
                             .code_begin = holds_code(element) ? text_->size() : std::string::npos,
                             .closing_code = std::string(code_of(element, "End"))});
    if (is_sentence && !element["mid"].empty()) return start_sentence(element["mid"]);
    if (is_sentence) return start_sentence(std::to_string(++sentences_without_id_));
    if (element.name == "cp") return add_character(element["hex"]);

    const std::string_view type = element[element["ctype"].empty() ? "subType" : "ctype"];
    const bool is_break = type == "lb" || type == "pb" || type == "xlf:lb" || type == "xlf:pb";
    const bool is_placeholder = element.name == "x" || element.name == "ph";
    open_code(is_break ? Gap::kAlways : is_placeholder ? Gap::kBetweenWords : Gap::kNone);
    const std::string_view code = code_of(element, element.name == "pc" ? "Start" : "");
    if (!code.empty()) add_text(code);
  }

  // What an inline element stands for, where it says so by its attributes. `end` is "Start" or
  // "End" for a <pc>, which stands for two codes.
  std::string_view code_of(const Element& element, const std::string& end) const {
    const bool is_empty_by_rule =
        element.name == "x" || element.name == "bx" || element.name == "ex";
    if (is_empty_by_rule) return end.empty() ? element["equiv-text"] : "";
    for (const std::string_view code :
         {data_of(element["dataRef" + end]), element["disp" + end], element["equiv" + end]}) {
      if (!code.empty()) return code;
    }
    return {};
  }

  void end_inline() {
    const OpenInline closed = std::move(open_inlines_.back());
    open_inlines_.pop_back();
    if (closed.code_begin <= text_->size()) drop_code_of_tool(closed.code_begin);
    if (!closed.closing_code.empty()) add_text(closed.closing_code);
    if (closed.outer_text != nullptr) collect_into(text_ = closed.outer_text);
  }

  // memoQ fills codes with "{}" or with markup of its own, which the document never had.
  void drop_code_of_tool(size_t begin) {
    const std::string_view code = std::string_view(*text_).substr(begin);
    const bool is_character = code.starts_with("<mq:ch ");  // such as a tab or a line break
    if (code != "{}" && !code.starts_with("<mq:") && !code.starts_with("</mq:")) return;
    text_->resize(begin);
    if (is_character) add_text(" ");
  }

  // A target's marks count only if the source has them too.
  void start_sentence(std::string_view id) {
    auto place = places_.find(id);
    if (place == places_.end()) {
      if (text_ != &between_sentences_ || !may_hold(kBytesOfEntry + id.size())) return;
      place = places_.emplace(id, sentences_.size()).first;
      sentences_.emplace_back();
    }
    if (side_) collect_into(text_ = &sentences_[place->second][*side_]);
  }

  // <cp hex="000B"/> stands for a character that XML forbids.
  void add_character(std::string_view hex) {
    uint32_t code = 0;
    std::from_chars(hex.data(), hex.data() + hex.size(), code, 16);
    if (code > 0 && code < 0x20) add_text(std::string(1, static_cast<char>(code)));
  }

  std::string_view data_of(std::string_view id) const {
    const auto found = data_.find(id);
    // A <data> that referred to itself would be read while it grows.
    return id.empty() || found == data_.end() || &found->second == text_ ? std::string_view()
                                                                         : found->second;
  }

  void end_pair() {
    const auto has_target = [](const BothSides<std::string>& pair) { return !pair.target.empty(); };
    if (std::ranges::none_of(sentences_, has_target)) sentences_.assign(1, whole_);
    set_source_language(languages_.source);
    for (const auto& [source, target] : sentences_)
      yield({languages_.source, languages_.target}, {source, target});
    pair_depth_ = 0;
  }

  struct OpenInline {
    std::string* outer_text;   // of a sentence's mark: where the text goes after it
    size_t code_begin;         // in the text, if the element holds a code
    std::string closing_code;  // of a <pc>
  };

  BothSides<std::string> languages_{"source", "target"};  // until the file names them
  std::vector<bool> translatable_;                        // [depth]
  int skipped_depth_ = 0;  // of the element whose content is being skipped; 0 if there is none

  std::map<std::string, std::string, std::less<>> data_;  // of the open <unit>, by id
  int pair_depth_ = 0;             // of the open <trans-unit> or <segment>; 0 if there is none
  BothSides<std::string> whole_;   // of the open pair
  std::string between_sentences_;  // what <seg-source> has outside its marks
  std::deque<BothSides<std::string>> sentences_;       // of the open pair, if it has marks
  std::map<std::string, size_t, std::less<>> places_;  // in `sentences_`, by the mark's id

  std::optional<Side> side_;      // while within an element that holds text
  int text_depth_ = 0;            // of that element
  int sentences_without_id_ = 0;  // within it, so far
  std::string* text_ = nullptr;
  std::vector<OpenInline> open_inlines_;
};

}  // namespace

std::unique_ptr<UnitReader> read_xliff_units(const std::string& path) {
  return std::make_unique<XliffReader>(path);
}

}  // namespace attend
