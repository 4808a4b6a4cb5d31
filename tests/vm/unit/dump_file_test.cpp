// The file of a heap dump, read back as its readers do.
#include "service/heap_inspection/dump_file.hpp"

#include <gtest/gtest.h>
#include <libdeflate.h>
#include <unistd.h>

#include <random>

#include "support/basics.hpp"
#include "support/plain_text.hpp"

namespace fermata::vm::service {
namespace {

// Half of it compresses, and half does not.
std::string sample_of(size_t size) {
  std::string bytes(size, 'a');
  std::generate_n(bytes.begin(), size / 2, std::minstd_rand(size));
  return bytes;
}

std::string dumped(std::string_view content, int gzip_level) {
  const std::string path = testing::TempDir() + "dump-file-test-" + std::to_string(getpid());
  DumpFile file(path, false, gzip_level);
  file.write(content);
  file.close();
  EXPECT_EQ(file.error(), 0);
  std::string bytes = read_small_file(path).value_or("");
  EXPECT_EQ(file.size(), bytes.size());
  unlink(path.c_str());
  return bytes;
}

std::vector<std::string> members_of(std::string_view gzip) {
  libdeflate_decompressor* decompressor = libdeflate_alloc_decompressor();
  const ScopeExit release([&] { libdeflate_free_decompressor(decompressor); });
  std::vector<std::string> members;
  while (!gzip.empty()) {
    std::string& member = members.emplace_back(mib, '\0');
    size_t taken = 0, given = 0;
    if (libdeflate_gzip_decompress_ex(decompressor, gzip.data(), gzip.size(), member.data(), member.size(),
                                      &taken, &given) != LIBDEFLATE_SUCCESS)
      return {};
    member.resize(given);
    gzip.remove_prefix(taken);
  }
  return members;
}

TEST(DumpFile, HoldsWhatWasWritten) {
  const std::string content = sample_of(2 * mib + 1);
  EXPECT_TRUE(dumped(content, 0) == content);
}

TEST(DumpFile, CompressesEachBlockByItself) {
  for (const int level : {1, 9}) {
    for (const size_t size : {size_t{1}, mib, 2 * mib + 1}) {
      const std::string content = sample_of(size), file = dumped(content, level);
      EXPECT_STREQ(file.substr(10).c_str(), "HPROF BLOCKSIZE=1048576");
      std::vector<std::string> blocks;
      for (size_t start = 0; start < size; start += mib) blocks.push_back(content.substr(start, mib));
      EXPECT_TRUE(members_of(file) == blocks) << size << " bytes at level " << level;
    }
  }
}

TEST(DumpFile, ReportsAFullDisk) {
  DumpFile file("/dev/full", true, 1);
  file.write(sample_of(2 * mib));
  file.close();
  EXPECT_EQ(file.error(), ENOSPC);
}

}  // namespace
}  // namespace fermata::vm::service
