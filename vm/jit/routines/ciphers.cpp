// AES and its modes ECB, CBC and CTR, by the processor's instructions. GCM is CTR with ghash.cpp.
//
// The JDK has expanded the key, and keeps the state of a mode in fields. A routine leaves those as the method
// would, so calls of the two may alternate. A program may share a cipher between threads by mistake, so each
// field is read once and checked.
#include <immintrin.h>

#include "jit/routines/leaves.hpp"
#include "jit/routines/pieces.hpp"

namespace fermata::vm::jit {
namespace {

constexpr int32_t block_size = 16;
// A round takes several cycles, and each cycle can begin one or two.
constexpr size_t blocks_in_flight = 8;

enum class Mode { encrypt, decrypt, encrypt_chained, decrypt_chained, counter };

constexpr bool decrypts(Mode mode) { return mode == Mode::decrypt || mode == Mode::decrypt_chained; }

// At most two microseconds. When a chain is encrypted, each block waits for the one before.
constexpr size_t piece_size(Mode mode) { return mode == Mode::encrypt_chained ? 2 * kib : 8 * kib; }

constexpr char aes[] = "com/sun/crypto/provider/AESCrypt",
               counter_mode[] = "com/sun/crypto/provider/CounterMode",
               chained_mode[] = "com/sun/crypto/provider/CipherBlockChaining",
               plain_mode[] = "com/sun/crypto/provider/ElectronicCodeBook";

// In the order of their use. They are a copy, so they outlast a poll.
struct RoundKeys {
  static constexpr int32_t fewest_rounds = 10, most_rounds = 14;
  __m128i keys[most_rounds + 1];
  int32_t rounds;
};

__m128i load(const void* address) { return _mm_loadu_si128(static_cast<const __m128i*>(address)); }
void store(void* address, __m128i block) { _mm_storeu_si128(static_cast<__m128i*>(address), block); }

[[gnu::target("avx2,aes")]] __m128i reversed(__m128i block) {
  return _mm_shuffle_epi8(block, _mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
}

// The JDK keeps big-endian words. For decryption they are those of the equivalent inverse cipher (FIPS 197,
// section 5.3.5), as the instructions want them, but with the last round's key in front.
struct StoredKeys {
  const char *first = nullptr, *last = nullptr;  // The first is followed by all but the last.
  int32_t rounds = 0;                            // 0 if there are no valid keys.

  [[gnu::target("avx2")]] static __m128i at(const char* place) {
    return _mm_shuffle_epi8(load(place), _mm_set_epi8(12, 13, 14, 15, 8, 9, 10, 11, 4, 5, 6, 7, 0, 1, 2, 3));
  }
};

StoredKeys keys_of_cipher(Object* cipher, Mode mode) {
  static constinit KnownField<Ref> expanded_key{aes, "K"};
  Object* words = expanded_key.get(cipher);
  const int32_t rounds = words != nullptr ? words->length / 4 - 1 : 0;
  if (rounds < RoundKeys::fewest_rounds || rounds > RoundKeys::most_rounds) return {};
  const char* stored = words->elements<char>();
  return decrypts(mode) ? StoredKeys{stored + block_size, stored, rounds}
                        : StoredKeys{stored, stored + rounds * block_size, rounds};
}

// None if the mode is over another cipher.
StoredKeys keys_of_mode(Object* self, Mode mode) {
  static constinit KnownField<Ref> embedded{"com/sun/crypto/provider/FeedbackCipher", "embeddedCipher"};
  // It is never unloaded. Relaxed, and pairs with itself: every thread finds the same number.
  static constinit std::atomic<uint32_t> class_of_aes{0};
  Object* cipher = embedded.get(self);
  if (cipher == nullptr) return {};
  if (cipher->class_id != class_of_aes.load(std::memory_order_relaxed)) [[unlikely]] {
    if (cipher->klass()->name != std::string_view(aes)) return {};
    class_of_aes.store(cipher->class_id, std::memory_order_relaxed);
  }
  return keys_of_cipher(cipher, mode);
}

[[gnu::target("avx2")]] bool load_keys_of_mode(Object* self, Mode mode, RoundKeys& loaded) {
  const StoredKeys keys = keys_of_mode(self, mode);
  if (keys.rounds == 0) return false;
  for (int32_t round = 0; round < keys.rounds; ++round)
    loaded.keys[round] = StoredKeys::at(keys.first + round * block_size);
  loaded.keys[keys.rounds] = StoredKeys::at(keys.last);
  loaded.rounds = keys.rounds;
  return true;
}

// For one block, a copy of the keys would cost more than the work.
template <Mode mode>
[[gnu::target("avx2,aes")]] void crypt_alone(const char* first_key, const char* last_key, int32_t rounds,
                                             const char* from, char* to) {
  __m128i block = load(from) ^ StoredKeys::at(first_key);
#pragma GCC unroll 13
  for (int32_t round = 1; round < RoundKeys::most_rounds; ++round) {
    if (round >= RoundKeys::fewest_rounds && round == rounds) break;
    const __m128i key = StoredKeys::at(first_key + round * block_size);
    block = decrypts(mode) ? _mm_aesdec_si128(block, key) : _mm_aesenc_si128(block, key);
  }
  const __m128i key = StoredKeys::at(last_key);
  store(to, decrypts(mode) ? _mm_aesdeclast_si128(block, key) : _mm_aesenclast_si128(block, key));
}

// Reads all `count` blocks before it writes one. `state` is the last block of ciphertext, or the counter as a
// little-endian number, whose lower half may overflow only if `count` is 1.
template <Mode mode, size_t count>
[[gnu::target("avx2,aes"), gnu::always_inline]] inline void crypt_group(const RoundKeys& keys, __m128i& state,
                                                                        const char* from, char* to) {
  __m128i blocks[count];
#pragma GCC unroll 8
  for (size_t index = 0; index < count; ++index) {
    if constexpr (mode == Mode::counter) {
      blocks[index] = reversed(state) ^ keys.keys[0];
      state = _mm_add_epi64(state, _mm_set_epi64x(0, 1));
      if (count == 1 && _mm_cvtsi128_si64(state) == 0) state = _mm_add_epi64(state, _mm_set_epi64x(1, 0));
    } else {
      blocks[index] = load(from + index * block_size) ^ keys.keys[0];
      if constexpr (mode == Mode::encrypt_chained) blocks[index] ^= state;
    }
  }
  for (int32_t round = 1; round < keys.rounds; ++round) {
    const __m128i key = keys.keys[round];
#pragma GCC unroll 8
    for (__m128i& block : blocks)
      block = decrypts(mode) ? _mm_aesdec_si128(block, key) : _mm_aesenc_si128(block, key);
  }
  const __m128i last_key = keys.keys[keys.rounds];
#pragma GCC unroll 8
  for (size_t index = 0; index < count; ++index) {
    __m128i& block = blocks[index];
    block = decrypts(mode) ? _mm_aesdeclast_si128(block, last_key) : _mm_aesenclast_si128(block, last_key);
    if constexpr (mode == Mode::counter) block ^= load(from + index * block_size);
    if constexpr (mode == Mode::encrypt_chained) state = block;
    if constexpr (mode == Mode::decrypt_chained) {
      block ^= state;
      state = load(from + index * block_size);
    }
  }
#pragma GCC unroll 8
  for (size_t index = 0; index < count; ++index) store(to + index * block_size, blocks[index]);
}

// Four blocks in one register. GCC 12 warns of the undefined lanes in its own plain form of the broadcast.
[[gnu::target("avx512bw")]] __m512i four_times(__m128i block) {
  return _mm512_maskz_broadcast_i32x4(UINT16_MAX, block);
}

// crypt_group for `count` registers of four blocks each. The counter's lower half must not overflow.
template <Mode mode, size_t count>
[[gnu::target("avx512bw,vaes"), gnu::always_inline]] inline void crypt_wide_group(const RoundKeys& keys,
                                                                                  __m128i& state,
                                                                                  const char* from,
                                                                                  char* to) {
  constexpr size_t width = sizeof(__m512i);
  const __m512i backwards = four_times(_mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
  const __m512i counters = _mm512_add_epi64(four_times(state), _mm512_set_epi64(0, 3, 0, 2, 0, 1, 0, 0));
  __m512i blocks[count];
#pragma GCC unroll 16
  for (size_t index = 0; index < count; ++index) {
    const __m512i input =
        mode == Mode::counter
            ? _mm512_shuffle_epi8(
                  _mm512_add_epi64(counters, four_times(_mm_set_epi64x(0, static_cast<int64_t>(4 * index)))),
                  backwards)
            : _mm512_loadu_si512(from + index * width);
    blocks[index] = input ^ four_times(keys.keys[0]);
  }
  for (int32_t round = 1; round < keys.rounds; ++round) {
    const __m512i key = four_times(keys.keys[round]);
#pragma GCC unroll 16
    for (__m512i& block : blocks)
      block = decrypts(mode) ? _mm512_aesdec_epi128(block, key) : _mm512_aesenc_epi128(block, key);
  }
  const __m512i last_key = four_times(keys.keys[keys.rounds]);
#pragma GCC unroll 16
  for (size_t index = 0; index < count; ++index) {
    __m512i& block = blocks[index];
    block = decrypts(mode) ? _mm512_aesdeclast_epi128(block, last_key)
                           : _mm512_aesenclast_epi128(block, last_key);
    if constexpr (mode == Mode::counter) block ^= _mm512_loadu_si512(from + index * width);
    if constexpr (mode == Mode::decrypt_chained) {
      block ^= index == 0
                   ? _mm512_maskz_alignr_epi64(UINT8_MAX, _mm512_loadu_si512(from), four_times(state), 6)
                   : _mm512_loadu_si512(from + index * width - block_size);
    }
  }
  if constexpr (mode == Mode::counter) state = _mm_add_epi64(state, _mm_set_epi64x(0, 4 * count));
  if constexpr (mode == Mode::decrypt_chained) state = load(from + count * width - block_size);
#pragma GCC unroll 16
  for (size_t index = 0; index < count; ++index) _mm512_storeu_si512(to + index * width, blocks[index]);
}

// Returns how many bytes it has taken.
template <Mode mode>
[[gnu::target("avx512bw,vaes"), gnu::flatten]] size_t crypt_wide_groups(const RoundKeys& keys, __m128i& state,
                                                                        const char* from, char* to,
                                                                        size_t size) {
  constexpr size_t registers = 16, group_size = registers * sizeof(__m512i),
                   small_group_size = 2 * sizeof(__m512i);
  size_t offset = 0;
  for (; offset + group_size <= size; offset += group_size)
    crypt_wide_group<mode, registers>(keys, state, from + offset, to + offset);
  for (; offset + small_group_size <= size; offset += small_group_size)
    crypt_wide_group<mode, 2>(keys, state, from + offset, to + offset);
  return offset;
}

bool has_wide_aes() { return uses_avx512() && __builtin_cpu_supports("vaes"); }

// `stored_state` is the array in which the mode has its state, if it has any.
template <Mode mode>
[[gnu::target("avx2,aes")]] void crypt_blocks(const RoundKeys& keys, Object* stored_state, const char* from,
                                              char* to, size_t size) {
  constexpr bool has_state = mode != Mode::encrypt && mode != Mode::decrypt;
  __m128i state = has_state ? load(stored_state->elements<char>()) : _mm_setzero_si128();
  if (mode == Mode::counter) state = reversed(state);
  size_t offset = 0;
  if constexpr (mode != Mode::encrypt_chained) {
    constexpr size_t group_size = blocks_in_flight * block_size;
    const bool may_overflow =
        mode == Mode::counter && static_cast<uint64_t>(_mm_cvtsi128_si64(state)) >= UINT64_MAX - size;
    if (!may_overflow && size >= group_size && has_wide_aes())
      offset = crypt_wide_groups<mode>(keys, state, from, to, size);
    for (; !may_overflow && offset + group_size <= size; offset += group_size)
      crypt_group<mode, blocks_in_flight>(keys, state, from + offset, to + offset);
  }
  for (; offset < size; offset += block_size) crypt_group<mode, 1>(keys, state, from + offset, to + offset);
  if (has_state) store(stored_state->elements<char>(), mode == Mode::counter ? reversed(state) : state);
}

template <Mode mode>
bool try_one_block(const StoredKeys& keys, Object* source, int32_t from, Object* target, int32_t to) {
  if (keys.rounds == 0 || !has_range(source, from, block_size) || !has_range(target, to, block_size))
    return false;
  crypt_alone<mode>(keys.first, keys.last, keys.rounds, source->elements<char>() + from,
                    target->elements<char>() + to);
  return true;
}

template <Mode mode>
Answer crypt_one_block(JavaThread* /*thread*/, Object* cipher, Object* source, int32_t from, Object* target,
                       int32_t to) {
  return try_one_block<mode>(keys_of_cipher(cipher, mode), source, from, target, to) ? done : declined;
}

// The arguments that the methods of all modes have, and how far the work has come.
struct Request {
  Object *self, *source, *target;
  int64_t from, to;
  int32_t size;

  static Request of(const Slot* arguments) {
    return {arguments[0].as<Object*>(), arguments[1].as<Object*>(), arguments[4].as<Object*>(),
            arguments[2].as<int32_t>(), arguments[5].as<int32_t>(), arguments[3].as<int32_t>()};
  }

  // If the output overwrote input that the method has yet to read, the result would depend on how many blocks
  // are taken at once. When it decrypts a chain, the method reads each block again after writing its result.
  bool is_valid(Mode mode) const {
    const int64_t lead = mode == Mode::decrypt_chained ? block_size : 0;
    return has_range(source, from, size) && has_range(target, to, size) &&
           (source != target || to + lead <= from || to >= from + size);
  }

  template <Mode mode>
  void crypt(JavaThread& thread, const RoundKeys& keys, Object*& state, size_t count) {
    const auto step = [&](size_t start, size_t length) {
      crypt_blocks<mode>(keys, state, source->elements<char>() + from + start,
                         target->elements<char>() + to + start, length);
    };
    in_pieces(thread, count, piece_size(mode), step, self, source, target, state);
    from += static_cast<int64_t>(count);
    to += static_cast<int64_t>(count);
  }

  void combine_with(const char* key_stream, int32_t count) {
    for (int32_t index = 0; index < count; ++index)
      target->elements<char>()[to++] =
          static_cast<char>(source->elements<char>()[from++] ^ key_stream[index]);
  }
};

template <Mode mode>
Answer crypt_whole_blocks(JavaThread& thread, Request request) {
  static constinit KnownField<Ref> last_block{chained_mode, "r"};
  RoundKeys keys;
  if (!request.is_valid(mode) || request.size % block_size != 0 ||
      !load_keys_of_mode(request.self, mode, keys))
    return declined;
  Object* state = nullptr;
  if (mode == Mode::encrypt_chained || mode == Mode::decrypt_chained) {
    state = last_block.get(request.self);
    if (!has_range(state, 0, block_size)) return declined;
  }
  request.crypt<mode>(thread, keys, state, request.size);
  return answer(request.size);
}

template <Mode mode>
Answer crypt_chain(JavaThread& thread, const Slot* arguments) {
  return crypt_whole_blocks<mode>(thread, Request::of(arguments));
}

// ECB mostly serves for a single block, as to protect a packet's header.
template <Mode mode>
Answer crypt_unchained(JavaThread* thread, Object* self, Object* source, int32_t from, int32_t size,
                       Object* target, int32_t to) {
  if (size == block_size)
    return try_one_block<mode>(keys_of_mode(self, mode), source, from, target, to) ? answer(size) : declined;
  return thread != nullptr ? crypt_whole_blocks<mode>(*thread, {self, source, target, from, to, size})
                           : declined;
}

// A call may end within a block. The next one then begins with the rest of that block's key stream.
Answer crypt_with_counter(JavaThread& thread, const Slot* arguments) {
  static constinit KnownField<Ref> counter_field{counter_mode, "counter"},
      key_stream_field{counter_mode, "encryptedCounter"};
  static constinit KnownField<int32_t> used_field{counter_mode, "used"};
  Request request = Request::of(arguments);
  Object *counter = counter_field.get(request.self), *key_stream = key_stream_field.get(request.self);
  int32_t used = used_field.get(request.self);
  RoundKeys keys;
  if (!request.is_valid(Mode::counter) || !has_range(counter, 0, block_size) ||
      !has_range(key_stream, used, int64_t{block_size} - used) ||
      !load_keys_of_mode(request.self, Mode::counter, keys))
    return declined;

  const int32_t head = std::min(request.size, block_size - used), tail = (request.size - head) % block_size;
  request.combine_with(key_stream->elements<char>() + used, head);
  used += head;
  request.crypt<Mode::counter>(thread, keys, counter, request.size - head - tail);
  if (tail != 0) {
    constexpr char zeros[block_size]{};
    char* stream = key_stream_field.get(request.self)->elements<char>();  // The field is final.
    crypt_blocks<Mode::counter>(keys, counter, zeros, stream, block_size);
    request.combine_with(stream, tail);
    used = tail;
  }
  used_field.set(request.self, used);
  return answer(request.size);
}

bool has_aes() { return __builtin_cpu_supports("aes"); }

constexpr RoutineEntry entries[] = {
    {aes, "implEncryptBlock", "([BI[BI)V", with_leaf<crypt_one_block<Mode::encrypt>>(Type::byte), has_aes},
    {aes, "implDecryptBlock", "([BI[BI)V", with_leaf<crypt_one_block<Mode::decrypt>>(Type::byte), has_aes},
    {plain_mode, "implECBEncrypt", "([BII[BI)I", with_leaf<crypt_unchained<Mode::encrypt>>(Type::byte),
     has_aes},
    {plain_mode, "implECBDecrypt", "([BII[BI)I", with_leaf<crypt_unchained<Mode::decrypt>>(Type::byte),
     has_aes},
    {chained_mode, "implEncrypt", "([BII[BI)I", crypt_chain<Mode::encrypt_chained>, has_aes},
    {chained_mode, "implDecrypt", "([BII[BI)I", crypt_chain<Mode::decrypt_chained>, has_aes},
    {counter_mode, "implCrypt", "([BII[BI)I", crypt_with_counter, has_aes},
};

}  // namespace

std::span<const RoutineEntry> cipher_routines() { return entries; }

}  // namespace fermata::vm::jit
