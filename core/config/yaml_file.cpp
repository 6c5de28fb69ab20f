#include "core/config/yaml_file.h"

#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/emitfromevents.h>

#include <algorithm>
#include <sstream>

#include "core/base/errors.h"

namespace attend {
namespace {

constexpr int kDeepestNesting = 16;
constexpr int kMostValues = 10'000;
constexpr int kMostDocuments = 16;

[[noreturn]] void refuse_nesting(const std::string& file) {
  throw InputError("{} nests more than {} levels deep: is it the right file?", file,
                   kDeepestNesting);
}

void check_extent(const YAML::Node& node, int depth, int& values, const std::string& file) {
  if (depth > kDeepestNesting) refuse_nesting(file);
  if (++values > kMostValues) {
    throw InputError("{} has more than {} values: is it the right file?", file, kMostValues);
  }
  for (const auto& child : node) {
    if (node.IsMap()) check_extent(child.first, depth + 1, values, file);
    check_extent(node.IsMap() ? child.second : child, depth + 1, values, file);
  }
}

// yaml-cpp takes a stray comma for an empty document, again and again without end.
bool has_too_many_documents(const std::string& text) {
  std::istringstream input(text);
  YAML::Parser parser(input);
  for (int documents = 0; documents <= kMostDocuments; ++documents) {
    YAML::Emitter unused;
    YAML::EmitFromEvents handler(unused);
    if (!parser.HandleNextDocument(handler)) return false;
  }
  return true;
}

// Old Macs end lines with CR, and text pasted from a web page is indented with no-break spaces.
void mend_white_space(std::string& text) {
  constexpr std::string_view kNoBreakSpace = "\u00A0";
  if (text.find('\0') != std::string::npos) return;  // UTF-16, which yaml-cpp reads
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  for (size_t at = 0; (at = text.find(kNoBreakSpace, at)) != std::string::npos;) {
    text.replace(at, kNoBreakSpace.size(), " ");
  }
}

}  // namespace

std::vector<YAML::Node> parse_yaml(std::string text, const std::string& file) {
  mend_white_space(text);
  try {
    if (has_too_many_documents(text)) {
      throw InputError("{} is not valid YAML: it has a stray comma, or over {} documents", file,
                       kMostDocuments);
    }
    std::vector<YAML::Node> documents = YAML::LoadAll(text);
    int values = 0;
    for (const YAML::Node& document : documents) check_extent(document, 0, values, file);
    return documents;
  } catch (const YAML::DeepRecursion&) {
    refuse_nesting(file);
  } catch (const YAML::Exception& error) {
    const bool has_tab = text.find("\n\t") != std::string::npos;
    throw InputError("{}, line {}: not valid YAML: {}{}", file, error.mark.line + 1, error.msg,
                     has_tab ? ". Indent with spaces, not tabs" : "");
  }
}

}  // namespace attend
