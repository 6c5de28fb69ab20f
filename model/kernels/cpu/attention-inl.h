// Attention over packed sentences, a head and a tile of queries at a time. The weights live only
// in a thread's scratch space: backward computes them again.
//
// They are held as [keys, queries]. A vector is then several queries, so that softmax needs no sum
// across lanes, which would cost more than a short sentence's arithmetic.
namespace attend::kernels::cpu::HWY_NAMESPACE {

// Works through one head of one sentence after another, reusing its scratch space.
class HeadAttention {
 public:
  explicit HeadAttention(const Attention& op)
      : op_(op),
        scale_(1 / std::sqrt(static_cast<float>(op.heads.key_size))),
        transposed_(kTile * std::max(op.heads.key_size, op.heads.value_size)) {}

  void forward(int64_t sentence, int64_t head) {
    select(sentence, head);
    if (queries_.size() == 1 && op_.dropout.rng_state == nullptr) return forward_one_query();
    for_tiles([&](Range queries, Range keys) {
      small_gemm(Write::kReplace, strided(drop(weights(queries, keys), queries, keys)).transposed(),
                 value_rows(op_.values, keys), output_rows(queries), queries.size(), keys.size(),
                 op_.heads.value_size, upcoming_);
    });
  }

  void backward(int64_t sentence, int64_t head) {
    const auto [heads, d_k, d_v] = op_.heads;
    select(sentence, head);
    const Range all{0, keys_.size()};
    const bool is_one_tile = !queries_.empty() && queries_.size() <= kTile &&
                             keys_seen_by({0, queries_.size()}).size() == all.size();
    const Write to_keys = is_one_tile ? Write::kReplace : Write::kAdd;
    if (!is_one_tile) {
      clear(key_rows(op_.key_gradient, all), d_k);
      clear(value_rows(op_.value_gradient, all), d_v);
    }
    for_tiles([&](Range queries, Range keys) {
      const HeadRows p = weights(queries, keys);
      const HeadRows ds = score_gradients(p, queries, keys);
      small_gemm(to_keys, strided(drop(p, queries, keys)), output_rows(queries),
                 value_rows(op_.value_gradient, keys), keys.size(), queries.size(), d_v, upcoming_);
      small_gemm(to_keys, strided(ds), query_rows(op_.queries, queries),
                 key_rows(op_.key_gradient, keys), keys.size(), queries.size(), d_k, upcoming_);
      small_gemm(Write::kReplace, strided(ds).transposed(), key_rows(op_.keys, keys),
                 query_rows(op_.query_gradient, queries), queries.size(), keys.size(), d_k,
                 upcoming_);
    });
  }

  // A sentence is too short for the processor to see what comes next, and its rows are far away.
  void prefetch_meanwhile(int64_t sentence, int64_t head) {
    select(sentence, head);
    const auto [heads, d_k, d_v] = op_.heads;
    upcoming_.clear();
    upcoming_.add(query_rows(op_.queries, {}), queries_.size(), d_k);
    upcoming_.add(key_rows(op_.keys, {}), keys_.size(), d_k);
    upcoming_.add(value_rows(op_.values, {}), keys_.size(), d_v);
    upcoming_.add(output_rows({}), queries_.size(), d_v);
    if (op_.query_gradient.data == nullptr) return;
    upcoming_.add(value_rows(op_.value_gradient, {}), keys_.size(), d_v);
    upcoming_.add(key_rows(op_.key_gradient, {}), keys_.size(), d_k);
    upcoming_.add(query_rows(op_.query_gradient, {}), queries_.size(), d_k);
  }

 private:
  static constexpr int64_t kTile = 32;  // queries: most sentences fit in one

  void select(int64_t sentence, int64_t head) {
    queries_ = {op_.query_offsets[sentence], op_.query_offsets[sentence + 1]};
    keys_ = {op_.key_offsets[sentence], op_.key_offsets[sentence + 1]};
    head_ = head;
  }

  // In greedy search, where a vector of queries would be all but empty.
  void forward_one_query() {
    upcoming_.fetch_all();
    const Range keys = keys_seen_by({0, 1});
    weights_.resize(std::max<size_t>(weights_.size(), round_up(keys.size(), kLanes)));
    attend_with_one_query(op_.heads, query_rows(op_.queries, {}).data, key_rows(op_.keys, keys),
                          value_rows(op_.values, keys), keys.size(), std::identity(),
                          weights_.data(), output_rows({}).data);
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

  // keys[keys, depth] times queries[queries, depth] transposed, into `out`. Spare lanes repeat the
  // last query.
  HeadRows gemm_with_queries(HeadRows key_side, HeadRows query_side, int64_t depth, Range queries,
                             Range keys, hwy::AlignedVector<float>& out) {
    const int64_t lanes = round_up(queries.size(), kLanes);
    float* transposed = transposed_.data();
    for (int64_t query = 0; query < lanes; query += kLanes) {
      const int64_t rows = std::min(kLanes, queries.size() - query);
      int64_t i = 0;
      for (; i + 4 <= depth; i += 4) {
        transpose_four(from(query_side, query, i).data, query_side.stride, rows,
                       transposed + i * kTile + query, kTile);
      }
      for (; i < depth; ++i) {
        for (int64_t lane = 0; lane < kLanes; ++lane) {
          transposed[i * kTile + query + lane] =
              *from(query_side, query + std::min(lane, rows - 1), i).data;
        }
      }
    }
    out.resize(std::max<size_t>(out.size(), keys.size() * kTile));
    const HeadRows result{out.data(), kTile};
    small_gemm(Write::kReplace, strided(key_side), {transposed, kTile}, result, keys.size(), depth,
               lanes, upcoming_);
    return result;
  }

  // softmax(Q Kᵀ / sqrt(d_k)), exactly zero for the keys that a query does not see.
  HeadRows weights(Range queries, Range keys) {
    const HeadRows scores =
        gemm_with_queries(key_rows(op_.keys, keys), query_rows(op_.queries, queries),
                          op_.heads.key_size, queries, keys, weights_);
    const Vector back = splat(-op_.reach_back);
    const Vector ahead = splat(op_.reach_ahead);
    for (Whole at{0}; at.column < queries.size(); at.column += kLanes) {
      const Vector query = hn::Min(hn::Iota(kFloats, at.column), splat(queries.size() - 1));
      Vector distance = splat(keys.begin - queries.begin) - query;
      Vector top = splat(kMinusInfinity);
      for_keys(scores, keys, [&](float* row) {
        const Vector score = hn::IfThenElse(hn::And(distance >= back, distance <= ahead),
                                            at.load(row) * splat(scale_), splat(kMinusInfinity));
        at.store(score, row);
        top = hn::Max(top, score);
        distance = distance + splat(1);
      });
      Vector total = splat(0);
      for_keys(scores, keys, [&](float* row) {
        const Vector weight = exp_of_negative(at.load(row) - top);
        at.store(weight, row);
        total = total + weight;
      });
      const Vector inverse = splat(1) / total;
      for_keys(scores, keys, [&](float* row) { at.store(at.load(row) * inverse, row); });
    }
    return scores;
  }

  // In place.
  HeadRows drop(HeadRows tile, Range queries, Range keys) const {
    if (op_.dropout.rng_state == nullptr) return tile;
    for (Whole at{0}; at.column < queries.size(); at.column += kLanes) {
      HWY_ALIGN uint32_t low[kLanes], high[kLanes];
      for (int64_t lane = 0; lane < kLanes; ++lane) {
        const uint64_t key =
            row_key(op_.dropout, queries_.begin + queries.begin + at.column + lane);
        low[lane] = key + keys.begin * op_.heads.count + head_;
        high[lane] = key >> 32;
      }
      Words x = hn::Load(kWords, low);
      for_keys(tile, keys, [&](float* row) {
        at.store(drop_lanes(op_.dropout, at.load(row), x, hn::Load(kWords, high)), row);
        x = x + hn::Set(kWords, static_cast<uint32_t>(op_.heads.count));
      });
    }
    return tile;
  }

  // With dP = dropout(dO Vᵀ), the gradient of Q Kᵀ is P (dP - sum(P dP)) / sqrt(d_k).
  HeadRows score_gradients(HeadRows weights, Range queries, Range keys) {
    const HeadRows result =
        drop(gemm_with_queries(value_rows(op_.values, keys), output_rows(queries),
                               op_.heads.value_size, queries, keys, score_gradients_),
             queries, keys);
    for (Whole at{0}; at.column < queries.size(); at.column += kLanes) {
      const auto weight_beside = [&](const float* row) {
        return at.load(weights.data + (row - result.data));
      };
      Vector mean = splat(0);
      for_keys(result, keys,
               [&](float* row) { mean = hn::MulAdd(weight_beside(row), at.load(row), mean); });
      for_keys(result, keys, [&](float* row) {
        at.store(weight_beside(row) * (at.load(row) - mean) * splat(scale_), row);
      });
    }
    return result;
  }

  template <class Body>
  HWY_INLINE static void for_keys(HeadRows tile, Range keys, Body body) {
    for (int64_t key = 0; key < keys.size(); ++key) body(tile.data + key * kTile);
  }

  const Attention& op_;
  float scale_;
  Range queries_, keys_;  // rows of the selected sentence
  int64_t head_ = 0;
  PrefetchQueue upcoming_;
  hwy::AlignedVector<float> transposed_, weights_, score_gradients_;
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
      if (turn < turns.begin || turn >= turns.end) continue;
      if (const int64_t later = i + 1 + ((i + 1) % run == 0 ? run * (threads - 1) : 0);
          later < heads) {
        attention.prefetch_meanwhile(later / op.heads.count, later % op.heads.count);
      }
      (attention.*kPass)(i / op.heads.count, i % op.heads.count);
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
