#include "data/text/markup.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "core/base/errors.h"
#include "core/base/utf8.h"
#include "data/text/entities.h"

// No XML library would do: the SGML has bare & and <, and attributes without quotes.
namespace attend {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

struct Tag {
  std::string name;  // in lower case, after a slash if it is an end tag
  std::map<std::string, std::string> attributes;
  bool is_empty = false;  // <seg/>
};

class Scanner {
 public:
  Scanner(std::string_view text, const std::string& file) : text_(text), file_(file) {}

  std::optional<Tag> next_tag() {
    while ((at_ = std::min(text_.find('<', at_), text_.size())) < text_.size()) {
      if (take("<!--")) {
        take_through("-->");
      } else if (take("<?") || take("<!")) {
        take_through(">");
      } else {
        return read_tag();
      }
    }
    return {};
  }

  // Up to </seg>, on one line.
  std::string read_segment() {
    std::string segment;
    while (!take("</seg")) {
      if (at_ == text_.size() || take("<seg ")) fail("a <seg> has no </seg>");
      if (take("<![CDATA[")) {
        segment += take_through("]]>");
      } else if (!take_entity(segment)) {
        segment += text_[at_++];
      }
    }
    take_through(">");
    std::ranges::replace(segment, '\n', ' ');
    return std::string(trimmed(segment));
  }

  [[noreturn]] void fail(std::string_view reason) const {
    throw InputError("{}, line {}: {}: it is truncated, or is not WMT's SGML or XML", file_,
                     1 + std::ranges::count(text_.substr(0, at_), '\n'), reason);
  }

 private:
  // Consumes `start` if it comes next. A lower-case `start` matches text in any case.
  bool take(std::string_view start) {
    if (at_ == text_.size() || text_[at_] != start.front()) return false;
    const std::string_view found = text_.substr(at_, start.size());
    if (found != start && lower_case(found) != start) return false;
    at_ += start.size();
    return true;
  }

  std::string_view take_until_one_of(std::string_view ends) {
    const size_t begin = at_;
    at_ = std::min(text_.find_first_of(ends, at_), text_.size());
    if (at_ == text_.size()) fail("a tag has no end");
    return text_.substr(begin, at_ - begin);
  }

  std::string_view take_through(std::string_view end) {
    const size_t found = text_.find(end, at_);
    if (found == kNowhere) fail(fmt::format("{} is missing", end));
    const size_t begin = std::exchange(at_, found + end.size());
    return text_.substr(begin, found - begin);
  }

  bool take_entity(std::string& segment) {
    if (text_[at_] != '&') return false;
    const std::string_view ahead = text_.substr(at_ + 1, 10);
    const size_t length = ahead.find(';');
    if (length == kNowhere) return false;
    const std::optional<char32_t> character = character_of_entity(ahead.substr(0, length));
    if (!character) return false;
    append_utf8(*character, segment);
    at_ += length + 2;
    return true;
  }

  void skip_space() { at_ = std::min(text_.find_first_not_of(kAsciiSpace, at_), text_.size()); }

  Tag read_tag() {
    take("<");
    Tag tag{.name = take("/") ? "/" : ""};
    tag.name += lower_case(take_until_one_of(" \t\r\n/>"));
    for (skip_space(); !take(">"); skip_space()) {
      tag.is_empty = take("/");
      if (tag.is_empty) continue;
      std::string& value = tag.attributes[lower_case(take_until_one_of(" \t\r\n/>="))];
      skip_space();
      if (!take("=")) continue;
      skip_space();
      value = take("\"")  ? take_through("\"")
              : take("'") ? take_through("'")
                          : take_until_one_of(" \t\r\n>");
    }
    return tag;
  }

  std::string_view text_;
  const std::string& file_;
  size_t at_ = 0;
};

constexpr std::array<std::string_view, 5> kRoots{"srcset", "refset", "tstset", "mteval", "dataset"};

// What the next segments belong to.
struct Context {
  Role role = Role::kSource;
  std::string author;
  bool is_test_suite = false;

  void enter(const Tag& tag) {
    static const std::map<std::string_view, Role> roles{
        {"srcset", Role::kSource}, {"src", Role::kSource},        {"refset", Role::kReference},
        {"ref", Role::kReference}, {"tstset", Role::kHypothesis}, {"hyp", Role::kHypothesis}};
    if (const auto found = roles.find(tag.name); found != roles.end()) {
      role = found->second;
      author.clear();
    }
    if (tag.name == "doc") is_test_suite = tag.attributes.contains("testsuite");
    for (const char* key : {"sysid", "refid", "translator", "system"}) {
      const bool is_named = role != Role::kSource && tag.attributes.contains(key);
      if (is_named) author = tag.attributes.at(key);
    }
  }
};

}  // namespace

bool is_markup(std::string_view start_of_file) {
  if (start_of_file.starts_with(kByteOrderMark)) start_of_file.remove_prefix(kByteOrderMark.size());
  while (trimmed(start_of_file).starts_with("<!--") && start_of_file.find("-->") != kNowhere) {
    start_of_file.remove_prefix(start_of_file.find("-->") + 3);
  }
  const std::string start = lower_case(trimmed(start_of_file).substr(0, 16));
  const std::string name = start.substr(0, start.find_first_of(" \t\r\n>"));
  return name == "<?xml" || name == "<!doctype" ||
         (name == "<doc" && start_of_file.find("<seg") != kNowhere) ||
         (name.starts_with('<') && std::ranges::count(kRoots, name.substr(1)) > 0);
}

std::vector<Version> parse_markup(std::string_view text, const std::string& file) {
  std::vector<Version> versions;
  std::map<std::pair<Role, std::string>, size_t> places;
  Scanner scanner(text, file);
  Context context;
  std::string open_root;
  while (const std::optional<Tag> tag = scanner.next_tag()) {
    if (open_root.empty() && std::ranges::count(kRoots, tag->name) > 0) open_root = tag->name;
    if (tag->name == "/" + open_root) open_root.clear();
    context.enter(*tag);
    if (tag->name != "seg") continue;
    std::string segment = tag->is_empty ? "" : scanner.read_segment();
    if (context.is_test_suite || open_root.empty()) continue;
    const auto [place, is_new] = places.try_emplace({context.role, context.author}, places.size());
    if (is_new) versions.push_back({context.role, context.author});
    versions[place->second].segments.push_back(std::move(segment));
  }
  if (!open_root.empty()) scanner.fail(fmt::format("</{}> is missing", open_root));
  if (versions.empty()) scanner.fail("there is no <seg> in a <srcset>, <refset> or <dataset>");
  return versions;
}

std::vector<Version> read_test_set(ByteStream& stream) {
  constexpr size_t kMostBytes = 256 << 20;
  return parse_markup(stream.read_all(kMostBytes), stream.name());
}

std::vector<Version> choose_versions(std::vector<Version> versions, Role role,
                                     const std::string& author, const std::string& file) {
  constexpr std::array kRoleNames{"source", "reference", "system output"};
  const auto length = [](const Version& version) { return version.segments.size(); };
  const size_t whole = length(*std::ranges::max_element(versions, {}, length));
  const bool is_only = versions.size() == 1;
  std::erase_if(versions, [&](const Version& version) {
    return !is_only && (version.role != role || length(version) < whole);
  });
  const char* wanted = kRoleNames[static_cast<size_t>(role)];
  if (versions.empty()) throw InputError("{} holds no {} of all {} segments", file, wanted, whole);

  std::vector<std::string> authors(versions.size());
  std::ranges::transform(versions, authors.begin(), &Version::author);
  if (!author.empty()) {
    std::erase_if(versions, [&](const Version& version) { return version.author != author; });
  }
  if (versions.empty() || (role == Role::kHypothesis && versions.size() > 1)) {
    throw InputError("{} holds a {} by each of {}: name one with --system", file, wanted,
                     fmt::join(authors, ", "));
  }
  return versions;
}

}  // namespace attend
