#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <string>
#include <vector>

#include "core/config/decoding_options.h"
#include "data/vocabulary/vocabularies.h"

namespace attend {

// What is asked of the output for one sentence.
struct OutputRequest {
  int64_t length_limit;  // the max decoding length: tokens, with the prefix and without </s>
  TokenIds prefix;       // the tokens that the output must begin with
  // With a shortlist: the token of each column of the logits, the first being </s>. Any further
  // columns are padding. If this is empty, a token's column is its id.
  TokenIds columns;
};

// Says which tokens may come next in an output. An output must have visible text before it ends,
// and its byte pieces must spell whole, printable characters.
//
// The rules choose among tokens and change no probability, so scores stay the model's own.
class OutputRules {
 public:
  // `masked` are target ids that only a prefix can put into an output.
  OutputRules(const Vocabularies& vocabularies, OutputBans bans,
              std::span<const TokenId> masked = {});

  // The rules for the token after one hypothesis. after() makes them.
  class Next {
   public:
    bool allows(TokenId token) const;
    bool must_end() const { return room_ <= 0; }
    // See OutputRequest::columns. Padding is kNoToken, which is never allowed.
    TokenId token_in(int64_t column) const {
      if (columns_.empty()) return static_cast<TokenId>(column);
      return column < std::ssize(columns_) ? columns_[column] : kNoToken;
    }
    int64_t end_column() const { return columns_.empty() ? rules_->end_id_ : 0; }

   private:
    friend OutputRules;
    Next(const OutputRules& rules, int64_t room) : rules_(&rules), room_(room) {}
    bool allows_byte(char byte) const;

    const OutputRules* rules_;
    int64_t room_;               // tokens left until the length limit
    TokenId forced_ = kNoToken;  // the prefix's next token
    std::span<const TokenId> columns_;
    bool has_text_ = false;
    std::string unfinished_;        // the first bytes of a character
    std::vector<int32_t> repeats_;  // the units that would complete an n-gram a second time
  };
  // The result points into `request`.
  Next after(std::span<const TokenId> tokens, const OutputRequest& request) const;

  // Removes the last byte pieces, if the length limit has ended an output inside a character.
  void drop_unfinished_character(TokenIds& tokens) const;

  // Returns a text that is equal for outputs which read the same, even if their pieces differ.
  std::string text_of(TokenIds tokens) const;

  TokenIds continuation_bytes() const;  // the byte pieces that follow a character's first

  TokenId end_id() const { return end_id_; }

 private:
  // A token is of one of these kinds, or is a byte piece and has its value, 0 to 255.
  enum Kind : int16_t { kVisible = -1, kInvisible = -2, kEnd = -3, kBanned = -4 };

  Vocabulary vocabulary_;       // the target's
  std::vector<int16_t> kinds_;  // [vocabulary]
  TokenId end_id_;
  int64_t repeated_ngram_;
  bool escapes_word_marks_ = false;
};

// The slow path, for the few rows whose likeliest tokens the rules forbid: the log-softmax of those
// `rows` of `logits` on the host, as fp32 [rows, columns], with -inf at each forbidden token.
// `next` has an entry for each row of `logits`. Where nothing else is allowed, </s> is.
at::Tensor allowed_log_probabilities(const at::Tensor& logits, const std::vector<int64_t>& rows,
                                     std::span<const OutputRules::Next> next);

}  // namespace attend
