// Attention over packed sentences, a head and a tile of queries at a time. The weights live only
// in a thread's scratch space: backward computes them again.
namespace attend::kernels::cpu::HWY_NAMESPACE {

// Works through one head of one sentence after another, reusing its scratch space.
class HeadAttention {
 public:
  explicit HeadAttention(const Attention& op)
      : op_(op), scale_(1 / std::sqrt(static_cast<float>(op.heads.key_size))) {}

  void forward(int64_t sentence, int64_t head) {
    if (!select(sentence, head)) return;
    for_tiles([&](Range queries, Range keys) {
      small_product<Write::kReplace>(strided(weights(queries, keys)), value_rows(op_.values, keys),
                                     output_rows(queries), queries.size(), keys.size(),
                                     op_.heads.value_size);
    });
  }

  void backward(int64_t sentence, int64_t head) {
    const auto [heads, d_k, d_v] = op_.heads;
    const bool has_queries = select(sentence, head);
    const Range all{0, keys_.size()};
    clear(key_rows(op_.key_gradient, all), d_k);
    clear(value_rows(op_.value_gradient, all), d_v);
    if (!has_queries) return;
    transpose(value_rows(op_.values, all), d_v, values_transposed_, 1);
    for_tiles([&](Range queries, Range keys) {
      const HeadRows p = weights(queries, keys);
      const HeadRows ds = score_gradients(p, queries, keys);
      small_product<Write::kAdd>(strided(p).transposed(), output_rows(queries),
                                 value_rows(op_.value_gradient, keys), keys.size(), queries.size(),
                                 d_v);
      small_product<Write::kAdd>(strided(ds).transposed(), query_rows(op_.queries, queries),
                                 key_rows(op_.key_gradient, keys), keys.size(), queries.size(),
                                 d_k);
      small_product<Write::kReplace>(strided(ds), key_rows(op_.keys, keys),
                                     query_rows(op_.query_gradient, queries), queries.size(),
                                     keys.size(), d_k);
    });
  }

 private:
  static constexpr int64_t kTile = 32;

  bool select(int64_t sentence, int64_t head) {
    queries_ = {op_.query_offsets[sentence], op_.query_offsets[sentence + 1]};
    keys_ = {op_.key_offsets[sentence], op_.key_offsets[sentence + 1]};
    head_ = head;
    if (queries_.size() == 0) return false;
    transpose(key_rows(op_.keys, {0, keys_.size()}), op_.heads.key_size, keys_transposed_, scale_);
    return true;
  }

  // This head's part of some rows of this sentence.
  HeadRows query_rows(HeadRows all, Range rows) const {
    return from(all, queries_.begin + rows.begin, head_ * op_.heads.key_size);
  }
  HeadRows output_rows(Range rows) const {
    return from(op_.output, queries_.begin + rows.begin, head_ * op_.heads.value_size);
  }
  HeadRows key_rows(HeadRows all, Range rows) const {
    return from(all, keys_.begin + rows.begin, head_ * op_.heads.key_size);
  }
  HeadRows value_rows(HeadRows all, Range rows) const {
    return from(all, keys_.begin + rows.begin, head_ * op_.heads.value_size);
  }

  Range keys_seen_by(Range queries) const {
    return {std::max<int64_t>(0, queries.begin - op_.reach_back),
            std::min(keys_.size(), queries.end + op_.reach_ahead)};
  }

  // A tile meets only the keys that it can see, so a window costs O(r n d).
  template <class Body>
  void for_tiles(Body body) {
    for (int64_t first = 0; first < queries_.size(); first += kTile) {
      const Range queries{first, std::min(first + kTile, queries_.size())};
      body(queries, keys_seen_by(queries));
    }
  }

  void clear(HeadRows rows, int64_t width) const {
    for (int64_t key = 0; key < keys_.size(); ++key) {
      for_vectors(width, [row = from(rows, key).data](auto at) { at.store(splat(0), row); });
    }
  }

  // Into [width, keys]. Whole vectors read past a row's end land in columns that get masked.
  void transpose(HeadRows rows, int64_t width, std::vector<float>& out, float factor) const {
    const int64_t keys = keys_.size();
    out.resize(std::max<size_t>(out.size(), width * keys + kLanes));
    float* transposed = out.data();
    for (int64_t key = 0; key < keys; ++key) {
      const float* row = from(rows, key).data;
      for (int64_t i = 0; i < width; ++i) transposed[i * keys + key] = row[i] * factor;
    }
  }

  // rows[queries, depth] times transposed[depth, keys], into `out`, padded to whole vectors.
  HeadRows product_with_keys(HeadRows rows, std::vector<float>& transposed, int64_t depth,
                             Range queries, Range keys, std::vector<float>& out) const {
    const int64_t padded = round_up(keys.size(), kLanes);
    out.resize(std::max<size_t>(out.size(), kTile * padded));
    const HeadRows result{out.data(), padded};
    small_product<Write::kReplace>(strided(rows), {transposed.data() + keys.begin, keys_.size()},
                                   result, queries.size(), depth, padded);
    return result;
  }

  // softmax(Q Kᵀ / sqrt(d_k)), exactly zero for the keys that a query does not see.
  HeadRows weights(Range queries, Range keys) {
    const HeadRows scores = product_with_keys(query_rows(op_.queries, queries), keys_transposed_,
                                              op_.heads.key_size, queries, keys, weights_);
    for (int64_t query = queries.begin; query < queries.end; ++query) {
      float* row = from(scores, query - queries.begin).data;
      const Range seen = keys_seen_by({query, query + 1});
      const Vector first = splat(seen.begin - keys.begin);
      const Vector end = splat(seen.end - keys.begin);
      for (Whole at{0}; at.column < scores.stride; at.column += kLanes) {
        const Vector key = splat(at.column) + hn::Iota(kFloats, 0);
        at.store(
            hn::IfThenElse(hn::And(key >= first, key < end), at.load(row), splat(kMinusInfinity)),
            row);
      }
      softmax(row, scores.stride);
    }
    return scores;
  }

  // With dP = dO Vᵀ, the gradient of Q Kᵀ is P (dP - sum(P dP)) / sqrt(d_k).
  HeadRows score_gradients(HeadRows weights, Range queries, Range keys) {
    const HeadRows result =
        product_with_keys(output_rows(queries), values_transposed_, op_.heads.value_size, queries,
                          keys, score_gradients_);
    for (int64_t query = 0; query < queries.size(); ++query) {
      const float* p = from(weights, query).data;
      float* row = from(result, query).data;
      Vector products = splat(0);
      for_vectors(keys.size(),
                  [&](auto at) { products = hn::MulAdd(at.load(p), at.load(row), products); });
      const Vector mean = splat(sum_of(products));
      for_vectors(result.stride, [&](auto at) {
        at.store(at.load(p) * (at.load(row) - mean) * splat(scale_), row);
      });
    }
    return result;
  }

  const Attention& op_;
  float scale_;
  Range queries_, keys_;  // rows of the selected sentence
  int64_t head_ = 0;
  std::vector<float> keys_transposed_, values_transposed_, weights_, score_gradients_;
};

// Heads go round the threads in turn, which evens out long and short sentences.
template <auto kPass>
void for_each_head(const Attention& op) {
  const int64_t heads = op.sentences * op.heads.count;
  const int64_t threads = thread_count();
  const int64_t elements = op.key_offsets[op.sentences] * op.heads.count * op.heads.key_size;
  const int64_t run = op.sentences >= 4 * threads ? op.heads.count : 1;  // keeps rows in one cache
  parallel_for(threads, 8 * elements / threads, [&](Range turns, int64_t /*part*/) {
    HeadAttention attention(op);
    for (int64_t i = 0; i < heads; ++i) {
      const int64_t turn = i / run % threads;
      if (turn >= turns.begin && turn < turns.end) {
        (attention.*kPass)(i / op.heads.count, i % op.heads.count);
      }
    }
  });
}

inline void attention_forward(const Attention& op) {
  for_each_head<&HeadAttention::forward>(op);
}

inline void attention_backward(const Attention& op) {
  for_each_head<&HeadAttention::backward>(op);
}

}  // namespace attend::kernels::cpu::HWY_NAMESPACE
