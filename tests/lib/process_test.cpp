// What depends on the process around the library: plugins that hold copies of it, and control groups.
#include <dlfcn.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <thread>

#include "fermata/fermata.h"
#include "platform/processors.hpp"

namespace {

using fermata::internal::Processors;

class Plugin {
 public:
  explicit Plugin(const char* path) : handle_(dlopen(path, RTLD_NOW)) { require(handle_ != nullptr); }

  template <typename... Arguments>
  void call(const char* name, Arguments... arguments) const {
    require(reinterpret_cast<fermata_status (*)(Arguments...)>(dlsym(handle_, name))(arguments...) ==
            FERMATA_OK);
  }
  void unload() const { require(dlclose(handle_) == 0); }

  static void require(bool holds) {
    if (!holds) _exit(1);
  }

 private:
  void* handle_;
};

// Each in a process of its own, which has loaded no plugin yet.
#define EXPECT_SUCCESS_IN_CHILD(statement) \
  EXPECT_EXIT((alarm(60), (statement), _exit(0)), testing::ExitedWithCode(0), "")

volatile sig_atomic_t host_signals;

void unload_one_of_two(const fermata_options& options, int signal, bool unloads_older) {
  std::signal(signal, [](int) { host_signals = host_signals + 1; });
  const Plugin older(FIRST_PLUGIN);
  const Plugin newer(SECOND_PLUGIN);
  for (const Plugin* plugin : {&older, &newer}) plugin->call("plugin_create", &options);
  for (const Plugin* plugin : {&older, &newer}) plugin->call("plugin_stop_a_thread");
  for (const Plugin* plugin : {unloads_older ? &older : &newer, unloads_older ? &newer : &older}) {
    plugin->call("plugin_stop_a_thread");
    plugin->call("plugin_destroy");
    plugin->unload();
    raise(signal);
  }
  Plugin::require(host_signals == 2);
  // One that comes back works again, even if the host has reset the signal.
  std::signal(signal, SIG_DFL);
  const Plugin again(FIRST_PLUGIN);
  again.call("plugin_create", &options);
  again.call("plugin_stop_a_thread");
}

TEST(Plugins, UnloadingEitherKeepsTheChainOfSignalHandlers) {
  for (const bool unloads_older : {true, false}) {
    fermata_options options{};
    options.preemption_signal = SIGURG;
    EXPECT_SUCCESS_IN_CHILD(unload_one_of_two(options, SIGURG, unloads_older));
#if defined(__x86_64__)
    options = {};
    options.polling = FERMATA_POLLING_THREAD_PAGE;
    EXPECT_SUCCESS_IN_CHILD(unload_one_of_two(options, SIGSEGV, unloads_older));
#endif
  }
}

void exit_attached_to_an_unloaded_plugin() {
  const Plugin plugin(FIRST_PLUGIN);
  const fermata_options options{};
  plugin.call("plugin_create", &options);
  std::thread([&] {
    plugin.call("plugin_attach");
    plugin.unload();
  }).join();
}

TEST(Plugins, AThreadMayExitAttachedToOneThatWasUnloaded) {
  EXPECT_SUCCESS_IN_CHILD(exit_attached_to_an_unloaded_plugin());
}

uint32_t quota_with(std::initializer_list<std::pair<const char*, const char*>> files) {
  const std::filesystem::path root = testing::TempDir() + "fermata-quota-" + std::to_string(getpid());
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }
  const uint32_t quota = Processors::read_quota(root.c_str());
  std::filesystem::remove_all(root);
  return quota;
}

TEST(Quota, IsTheLeastOfTheGroupAndItsAncestorsRoundedUp) {
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "0::/pod/container"},
                        {"sys/fs/cgroup/pod/container/cpu.max", "800000 100000"},
                        {"sys/fs/cgroup/pod/cpu.max", "150000 100000"},
                        {"sys/fs/cgroup/cpu.max", "max 100000"}}),
            2);
}

TEST(Quota, IsFoundInAContainerOfVersionOneWhoseGroupIsMountedAsTheRoot) {
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "3:cpuset:/other\n2:cpu,cpuacct:/docker/1f\n0::/"},
                        {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000"},
                        {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"}}),
            1);
}

TEST(Quota, IsAbsentWithoutALimitThatCanBeRead) {
  EXPECT_EQ(quota_with({}), Processors::no_quota);
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "1:cpu:/\n0::/a\nnonsense"},
                        {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1"},
                        {"sys/fs/cgroup/a/cpu.max", "5 0"}}),
            Processors::no_quota);
}

TEST(Quota, ShortensTheSpinsOfThreadsThatExceedIt) {
  const Processors container{64, 2};
  EXPECT_EQ(container.spin_ns(1, 30'000), 30'000);
  EXPECT_EQ(container.spin_ns(2, 30'000), 2'000);
  EXPECT_EQ(container.spin_ns(64, 30'000), 0);
}

}  // namespace
