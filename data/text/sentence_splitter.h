#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace attend {

// Finds sentences by Unicode's rules (UAX 29), through ICU. One for each thread.
class SentenceSplitter {
 public:
  // `language`, such as "en" or "pt-BR", says which abbreviations end no sentence.
  explicit SentenceSplitter(const std::string& language);
  ~SentenceSplitter();

  // Together they are the whole line, with its white space.
  std::vector<std::string_view> split(std::string_view line);

 private:
  struct Rules;
  std::unique_ptr<Rules> rules_;
};

}  // namespace attend
