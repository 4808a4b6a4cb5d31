// Calls and options that the library refuses or reports.
#include <array>
#include <csignal>
#include <set>

#include "harness.hpp"

namespace fermata::test {
namespace {

TEST_P(Library, NoSafepointScopeHoldsOffAStopAndRefusesToWait) {
  options.on_misuse = nullptr;
  const Attachment self(domain(), "self");
  std::atomic<int> stops{0};
  const Task requester([&] { fermata_stop_world(domain(), "held off", count_call, &stops); });
  {
    const NoSafepointScope outer(self);
    static_cast<void>(NoSafepointScope(self));
    requester.await_asleep();
    self.poll();
    EXPECT_EQ(fermata_stop_world(domain(), "refused", nothing, nullptr), FERMATA_SAFEPOINT_FORBIDDEN);
    EXPECT_EQ(fermata_handshake_all(domain(), nothing_for_thread, nullptr), FERMATA_SAFEPOINT_FORBIDDEN);
    EXPECT_EQ(stops, 0);
  }
  self.poll();
  EXPECT_EQ(stops, 1);
}

TEST_P(Library, ChecksReportEachMisusedTransition) {
  using Reports = std::vector<std::pair<std::string, fermata_status>>;
  Reports reports;
  options.handler_arg = &reports;
  options.on_misuse = [](fermata_thread*, fermata_status status, const char* call, void* out) {
    static_cast<Reports*>(out)->emplace_back(call, status);
  };
  const Attachment self(domain(), "self");
  fermata_leave_blocked(self);
  fermata_leave_native(self);
  fermata_leave_runtime(self);
  fermata_allow_safepoints(self);
  on_another_thread([&] { fermata_enter_blocked(self); });
  {
    const NativeScope native(self);
    fermata_enter_runtime(self);
  }
  const NoSafepointScope forbidden(self);
  self.poll();
  static_cast<void>(BlockedScope(self));
  static_cast<void>(NativeScope(self));
  EXPECT_EQ(reports, (Reports{{"fermata_leave_blocked", FERMATA_WRONG_STATE},
                              {"fermata_leave_native", FERMATA_WRONG_STATE},
                              {"fermata_leave_runtime", FERMATA_WRONG_STATE},
                              {"fermata_allow_safepoints", FERMATA_WRONG_STATE},
                              {"fermata_enter_blocked", FERMATA_WRONG_THREAD},
                              {"fermata_enter_runtime", FERMATA_WRONG_STATE},
                              {"fermata_poll", FERMATA_SAFEPOINT_FORBIDDEN},
                              {"fermata_enter_blocked", FERMATA_SAFEPOINT_FORBIDDEN},
                              {"fermata_enter_native", FERMATA_SAFEPOINT_FORBIDDEN}}));
}

TEST_P(Library, ADomainInUseRefusesToBeDestroyed) {
  const auto expect_refusal = [&] { EXPECT_EQ(fermata_domain_destroy(domain()), FERMATA_DOMAIN_IN_USE); };
  stop(expect_refusal);
  {
    const StopScope stopped(domain(), "begun");
    expect_refusal();
  }
  fermata_ticket* ticket = nullptr;
  {
    const Attachment self(domain(), "self");
    expect_refusal();
    EXPECT_OK(fermata_handshake_post(domain(), self.id(), nothing_for_thread, nullptr, nullptr, &ticket));
  }
  expect_refusal();
  EXPECT_EQ(fermata_ticket_wait(ticket), FERMATA_CANCELLED);
  fermata_vm_thread* vm_thread = nullptr;
  EXPECT_OK(fermata_vm_thread_start(domain(), 0, &vm_thread));
  expect_refusal();
  EXPECT_OK(fermata_vm_thread_join(vm_thread));
}

TEST(Misuse, GivesAStatus) {
  fermata_options options{};
  options.max_threads = 1;
  fermata_domain* domain = nullptr;
  fermata_thread* self = nullptr;
  fermata_thread* spare = nullptr;
  EXPECT_EQ(fermata_domain_create(&options, nullptr), FERMATA_INVALID_ARGUMENT);
  EXPECT_OK(fermata_domain_create(&options, &domain));
  EXPECT_OK(fermata_attach(domain, "self", &self));
  EXPECT_EQ(fermata_attach(domain, "again", &spare), FERMATA_ALREADY_ATTACHED);
  on_another_thread([&] {
    EXPECT_EQ(fermata_attach(domain, "one too many", &spare), FERMATA_TOO_MANY_THREADS);
    EXPECT_EQ(fermata_detach(self), FERMATA_WRONG_THREAD);
  });
  EXPECT_EQ(fermata_stop_world(domain, "no operation", nullptr, nullptr), FERMATA_INVALID_ARGUMENT);
  EXPECT_EQ(fermata_stop_world(nullptr, "no domain", nothing, nullptr), FERMATA_INVALID_ARGUMENT);
  EXPECT_EQ(fermata_code_patched(domain), FERMATA_NOT_STOPPED);
  EXPECT_EQ(fermata_enter_preemptible(self), FERMATA_UNSUPPORTED);
  EXPECT_EQ(fermata_set_watermark(self, 1), FERMATA_UNSUPPORTED);
  EXPECT_OK(fermata_detach(self));
  EXPECT_EQ(fermata_detach(self), FERMATA_WRONG_THREAD);
  EXPECT_OK(fermata_domain_destroy(domain));
  EXPECT_EQ(fermata_domain_destroy(domain), FERMATA_INVALID_ARGUMENT);
  EXPECT_EQ(fermata_domain_destroy(nullptr), FERMATA_INVALID_ARGUMENT);
}

TEST(Misuse, EachStatusHasItsOwnMessage) {
  std::set<std::string> messages;
  for (int status = 0; status <= FERMATA_FRAME_GONE + 1; ++status)
    messages.insert(fermata_status_message(static_cast<fermata_status>(status)));
  EXPECT_EQ(messages.size(), FERMATA_FRAME_GONE + 2);
}

fermata_status try_options(const fermata_options& options) {
  fermata_domain* domain = nullptr;
  const fermata_status status = fermata_domain_create(&options, &domain);
  fermata_domain_destroy(domain);
  return status;
}

TEST(Options, AnUnsupportedChoiceGivesAStatus) {
  std::array<fermata_options, 4> choices{};
  choices[0].visibility = 3;
  choices[1].polling = 3;
  choices[2].flags = 1 << 30;
  choices[3].preemption_signal = SIGKILL;
  for (const fermata_options& options : choices) EXPECT_EQ(try_options(options), FERMATA_UNSUPPORTED);
}

TEST(Options, ALaterReleasesFieldsAreAcceptedWhileTheyAreZero) {
  struct {
    fermata_options known;
    uint64_t later;
  } grown{};
  grown.known.size = sizeof grown;
  EXPECT_OK(try_options(grown.known));
  grown.later = 1;
  EXPECT_EQ(try_options(grown.known), FERMATA_UNSUPPORTED);
  grown.known.size = 8;
  EXPECT_EQ(try_options(grown.known), FERMATA_INVALID_ARGUMENT);
}

}  // namespace
}  // namespace fermata::test
