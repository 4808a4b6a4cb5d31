// Consistent snapshots of busy threads that take no lock.
//
// Tellers move money between accounts in two steps, and poll only between transfers. So while the world is
// stopped no transfer is half done, and the books balance.
#include <array>
#include <atomic>
#include <cstdio>
#include <fermata/fermata.hpp>
#include <random>
#include <thread>
#include <vector>

namespace {

std::array<std::atomic<long>, 64> balances;

void transfer_until_stopped(const std::stop_token& dismissal, fermata_domain* domain, unsigned seed) {
  long transfers = 0;  // Not atomic: others read it only while this thread is held.
  const fermata::Attachment self(domain, "teller");
  fermata_set_user_data(self, &transfers);
  for (std::minstd_rand random(seed); !dismissal.stop_requested(); self.poll()) {
    const long amount = static_cast<long>(random() % 100);
    balances[random() % balances.size()] -= amount;
    balances[random() % balances.size()] += amount;
    ++transfers;
  }
}

struct Snapshot {
  long total = 0;
  long transfers = 0;
};

Snapshot take_snapshot(const fermata::Domain& domain) {
  Snapshot snapshot;
  const fermata::StopScope stopped(domain, "snapshot");
  for (const std::atomic<long>& balance : balances) snapshot.total += balance;
  domain.visit_threads(
      [&](fermata_thread* teller) { snapshot.transfers += *static_cast<long*>(fermata_user_data(teller)); });
  return snapshot;
}

}  // namespace

int main() try {
  const fermata::Domain domain;
  std::vector<std::jthread> tellers;
  for (const unsigned seed : {1, 2, 3})
    tellers.emplace_back(transfer_until_stopped, static_cast<fermata_domain*>(domain), seed);

  int snapshots = 0;
  int unbalanced = 0;
  for (Snapshot snapshot; snapshot.transfers < 5'000'000; ++snapshots) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    snapshot = take_snapshot(domain);
    if (snapshot.total != 0) ++unbalanced;
  }
  std::printf("%d snapshots, %d unbalanced\n", snapshots, unbalanced);
  return unbalanced == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "snapshot: %s\n", error.what());
  return 1;
}
