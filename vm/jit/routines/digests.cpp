// The compression functions of MD5, SHA-1, SHA-2 and SHA-3. The JDK does the buffering and the padding.
//
// All but the last are OpenSSL's, which picks the best code for the processor. Loading libcrypto takes more
// than a millisecond, so the compiler's thread does that when it first meets a digest. Without the library,
// the methods run as Java.
#define OPENSSL_SUPPRESS_DEPRECATED  // Only the old interface lets its caller set the state.

#include <dlfcn.h>
#include <fmt/core.h>
#include <openssl/md5.h>
#include <openssl/opensslv.h>
#include <openssl/sha.h>

#include <cstring>

#include "jit/routines/keccak.hpp"
#include "jit/routines/pieces.hpp"
#include "jit/routines/routine.hpp"

namespace fermata::vm::jit {
namespace {

// Set once by has_libcrypto, before any code that calls them is installed.
template <typename Context>
int (*update)(Context*, const void*, size_t) = nullptr;

// Each context begins with the same words as the JDK's array. With nothing buffered, whole blocks go straight
// to the compression function.
template <typename Context, size_t state_size>
void compress_by_library(char* state, const char* blocks, size_t block_size, size_t count) {
  Context context;
  std::memcpy(&context, state, state_size);
  context.Nl = context.Nh = context.num = 0;
  update<Context>(&context, blocks, block_size * count);
  std::memcpy(state, &context, state_size);
}

template <typename Context>
bool bind(void* library, const char* name) {
  update<Context> = reinterpret_cast<decltype(update<Context>)>(dlsym(library, name));
  if (update<Context> == nullptr) return false;
  // A routine must not be the first to touch the code, since a stop would wait for the disk.
  Context context{};
  const std::array<char, 4 * SHA512_CBLOCK> blocks{};
  return update<Context>(&context, blocks.data(), blocks.size()) == 1;
}

bool has_libcrypto() {
  static const bool is_bound = [] {
    void* library =
        dlopen(fmt::format("libcrypto.so.{}", OPENSSL_SHLIB_VERSION).c_str(), RTLD_NOW | RTLD_LOCAL);
    return library != nullptr && bind<MD5_CTX>(library, "MD5_Update") &&
           bind<SHA_CTX>(library, "SHA1_Update") && bind<SHA256_CTX>(library, "SHA256_Update") &&
           bind<SHA512_CTX>(library, "SHA512_Update");
  }();
  return is_bound;
}

struct Algorithm {
  std::string_view holder;  // The direct subclass of DigestBase.
  KnownField<Ref> state;
  size_t state_size;
  size_t blocks_per_piece;  // About two microseconds on a processor that has no instructions for it.
  void (*compress)(char* state, const char* blocks, size_t block_size, size_t count);
};

template <typename Context, size_t state_size>
constexpr Algorithm of_library(const char* holder, size_t blocks_per_piece) {
  return {holder, {holder, "state"}, state_size, blocks_per_piece, compress_by_library<Context, state_size>};
}

constexpr char base[] = "sun/security/provider/DigestBase", md5_class[] = "sun/security/provider/MD5",
               sha1_class[] = "sun/security/provider/SHA", sha256_class[] = "sun/security/provider/SHA2",
               sha512_class[] = "sun/security/provider/SHA5", sha3_class[] = "sun/security/provider/SHA3";

constinit Algorithm md5 = of_library<MD5_CTX, MD5_DIGEST_LENGTH>(md5_class, 16),
                    sha1 = of_library<SHA_CTX, SHA_DIGEST_LENGTH>(sha1_class, 24),
                    sha256 = of_library<SHA256_CTX, SHA256_DIGEST_LENGTH>(sha256_class, 16),
                    sha512 = of_library<SHA512_CTX, SHA512_DIGEST_LENGTH>(sha512_class, 8),
                    sha3{sha3_class, {sha3_class, "state"}, keccak_state_size, 4, keccak_absorb};

// Compresses each block that begins between `first` and `last`, and gives the offset after them.
Answer compress(JavaThread& thread, const Algorithm& algorithm, Object* self, Object* data, int64_t first,
                int64_t last) {
  static constinit KnownField<int32_t> block_size_field{base, "blockSize"};
  const int32_t block_size = block_size_field.get(self);
  if (first < 0 || last < first || block_size <= 0 || block_size % 8 != 0 ||
      block_size > int32_t{keccak_state_size})
    return declined;
  const int64_t count =
      last - first < block_size ? 1 : static_cast<int32_t>(last - first) / block_size + int64_t{1};
  Object* state = algorithm.state.get(self);
  if (!has_range(data, first, count * block_size) || state == nullptr ||
      static_cast<size_t>(state->length) << state->klass()->element_shift < algorithm.state_size)
    return declined;
  const auto step = [&](size_t start, size_t size) {
    algorithm.compress(state->elements<char>(), data->elements<char>() + first + start * block_size,
                       block_size, size);
  };
  in_pieces(thread, count, algorithm.blocks_per_piece, step, state, data);
  return answer(static_cast<int32_t>(first + count * block_size));
}

template <const Algorithm& algorithm>
Answer compress_one(JavaThread& thread, const Slot* arguments) {
  const auto offset = arguments[2].as<int32_t>();
  return compress(thread, algorithm, arguments[0].as<Object*>(), arguments[1].as<Object*>(), offset, offset);
}

Answer compress_many(JavaThread& thread, const Slot* arguments) {
  auto* self = arguments[0].as<Object*>();
  const Class* klass = self->klass();
  if (klass->super->name != std::string_view(base)) klass = klass->super;
  for (const Algorithm* algorithm : {&sha256, &sha1, &md5, &sha512, &sha3}) {
    if (klass->name == algorithm->holder)
      return compress(thread, *algorithm, self, arguments[1].as<Object*>(), arguments[2].as<int32_t>(),
                      arguments[3].as<int32_t>());
  }
  return declined;
}

constexpr RoutineEntry entries[] = {
    {base, "implCompressMultiBlock0", "([BII)I", compress_many, has_libcrypto},
    {md5_class, "implCompress0", "([BI)V", compress_one<md5>, has_libcrypto},
    {sha1_class, "implCompress0", "([BI)V", compress_one<sha1>, has_libcrypto},
    {sha256_class, "implCompress0", "([BI)V", compress_one<sha256>, has_libcrypto},
    {sha512_class, "implCompress0", "([BI)V", compress_one<sha512>, has_libcrypto},
    {sha3_class, "implCompress0", "([BI)V", compress_one<sha3>},
};

}  // namespace

std::span<const RoutineEntry> digest_routines() { return entries; }

}  // namespace fermata::vm::jit
