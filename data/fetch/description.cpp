#include "data/fetch/description.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "core/base/files.h"
#include "core/base/json_file.h"
#include "core/base/utf8.h"
#include "core/config/settings.h"
#include "core/config/yaml_file.h"
#include "data/fetch/fetched_corpus.h"
#include "data/vocabulary/vocabulary.h"

namespace attend {
namespace {

constexpr FileFormat kDescriptionFormat{"attend-corpus-description", 1};

class DescriptionParser {
 public:
  explicit DescriptionParser(const std::string& file) : file_(file) {}

  CorpusDescription parse(const YAML::Node& root) {
    check_keys(root, {"format_version", "credit", "downloads", "train", "valid", "test",
                      "vocab_size", "max_ratio", "keep_noise"});
    if (const auto version = number(root, "format_version", 1, 1e6)) {
      kDescriptionFormat.check_version(file_, static_cast<int>(*version));
    }
    CorpusDescription corpus{.name = fs::path(file_).stem(),
                             .credit = root["credit"] ? text(root["credit"]) : ""};
    for (const YAML::Node& node : list(root, "downloads")) {
      corpus.downloads.push_back(download(node));
    }
    CorpusLayout& layout = corpus.layout;
    for (const YAML::Node& node : list(root, "train")) layout.train.push_back(files(node));
    if (root["valid"]) layout.valid = files(root["valid"]);
    if (root["test"]) layout.test = files(root["test"]);
    layout.vocabulary_size = number(root, "vocab_size", 1, kLargestVocabulary);
    layout.max_ratio = number(root, "max_ratio", 0, 1e6);
    layout.keeps_noise = is_true(root, "keep_noise");
    return corpus;
  }

 private:
  [[noreturn]] void fail(const YAML::Node& node, std::string_view reason) const {
    throw InputError("{}, line {}: {}", file_, std::max(node.Mark().line, 0) + 1, reason);
  }

  std::string text(const YAML::Node& node) const {
    const bool is_text = node.IsScalar() && !node.Scalar().empty();
    if (!is_text || node.Scalar().find('\0') != std::string::npos) {
      fail(node, "expected one plain value");
    }
    return node.Scalar();
  }

  void check_keys(const YAML::Node& map, const std::vector<std::string>& keys) const {
    if (!map.IsMap()) fail(map, fmt::format("expected keys such as {}", fmt::join(keys, ", ")));
    std::set<std::string> seen;
    for (const auto& entry : map) {
      const std::string key = text(entry.first);
      if (std::ranges::count(keys, key) == 0) {
        fail(entry.first, fmt::format("'{}' is not one of {}", key, fmt::join(keys, ", ")));
      }
      if (!seen.insert(key).second) fail(entry.first, key + " is set twice: remove one");
    }
  }

  YAML::Node list(const YAML::Node& map, const char* key) const {
    const YAML::Node node = map[key];
    if (node && node.IsSequence() && node.size() > 0) return node;
    fail(node ? node : map, fmt::format("'{}' must be a list with at least one entry", key));
  }

  std::optional<double> number(const YAML::Node& map, const char* key, double low,
                               double high) const {
    if (!map[key]) return {};
    const std::optional<double> value = parse_number(text(map[key]));
    if (value && *value >= low && *value <= high) return value;
    fail(map[key], fmt::format("{} must be a number from {} to {}", key, low, high));
  }

  bool is_true(const YAML::Node& map, const char* key) const {
    const std::string value = map[key] ? text(map[key]) : "false";
    if (value != "true" && value != "false")
      fail(map[key], fmt::format("{} must be true or false", key));
    return value == "true";
  }

  // Every file lands directly in the output folder, under a name that no other has.
  void claim(const YAML::Node& node, const std::string& name, std::set<std::string>& taken) const {
    if (name.empty() || name.starts_with('.') || name == FetchedCorpus::kFile) {
      fail(node, fmt::format("'{}' cannot be the name of a corpus file", name));
    }
    if (!taken.insert(name).second) fail(node, fmt::format("two files are named '{}'", name));
  }

  Download download(const YAML::Node& node) {
    check_keys(node, {"url", "md5", "sha256", "members"});
    if (!node["url"]) fail(node, "a download needs a url");
    Download result{.url = text(node["url"])};
    for (const auto& [algorithm, digits] : {std::pair("md5", 32U), {"sha256", 64U}}) {
      if (!node[algorithm]) continue;
      const std::string sum = result.checksums[algorithm] = lower_case(text(node[algorithm]));
      if (sum.size() == digits && sum.find_first_not_of("0123456789abcdef") > digits) continue;
      fail(node[algorithm], fmt::format("{} must be {} hexadecimal digits", algorithm, digits));
    }
    if (node["members"]) {
      for (const YAML::Node& member : list(node, "members")) result.members.push_back(text(member));
    }
    claim(node, result.file_name(), downloaded_);
    for (const std::string& name : result.yields()) claim(node, name, yielded_);
    return result;
  }

  ParallelFiles files(const YAML::Node& node) const {
    if (!node.IsSequence() || node.size() < 1 || node.size() > 2) {
      fail(node, "expected [SOURCE, TARGET], or [FILE] with both sides");
    }
    for (const YAML::Node& name : node) {
      if (yielded_.contains(text(name))) continue;
      fail(name, fmt::format("no download gives '{}'; they give {}", text(name),
                             fmt::join(yielded_, ", ")));
    }
    return {{text(node[0]), node.size() == 2 ? text(node[1]) : ""}};
  }

  const std::string& file_;
  std::set<std::string> downloaded_;
  std::set<std::string> yielded_;
};

}  // namespace

std::string base_name(const std::string& path) {
  return path.substr(path.rfind('/') + 1);
}

std::string Download::file_name() const {
  return base_name(url.substr(0, url.find_first_of("?#")));
}

std::vector<std::string> Download::yields() const {
  if (members.empty()) return {file_name()};
  std::vector<std::string> names(members.size());
  std::ranges::transform(members, names.begin(), base_name);
  return names;
}

CorpusDescription CorpusDescription::parse(const std::string& yaml, const std::string& file) {
  const std::vector<YAML::Node> documents = parse_yaml(yaml, file);
  if (documents.size() != 1) throw InputError("{} must describe one corpus", file);
  return DescriptionParser(file).parse(documents.front());
}

CorpusDescription CorpusDescription::load(const std::string& name_or_file) {
  if (const auto shipped = shipped_corpora().find(name_or_file);
      shipped != shipped_corpora().end()) {
    return parse(shipped->second, name_or_file);
  }
  if (!fs::exists(name_or_file) || fs::is_directory(name_or_file)) {
    throw InputError("the corpus '{}' is neither a YAML file nor one of the shipped {}",
                     name_or_file, fmt::join(shipped_corpora() | std::views::keys, ", "));
  }
  return parse(read_file(name_or_file, kMostYamlBytes), name_or_file);
}

}  // namespace attend
