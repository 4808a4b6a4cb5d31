// One thread serves all clients and never waits for any one of them, so a client that stalls holds up nobody.
#include "service/attach/listener.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <list>

#include "runtime/lifecycle/threads.hpp"
#include "service/attach/operations.hpp"
#include "support/console.hpp"

namespace fermata::vm::service {
namespace {

constexpr size_t max_clients = 32;

// Guards the two below, and is taken only in the blocked state.
Mutex<LockRank::attach_listener> listener_lock;
int listening_socket = -1;
bool has_thread = false;

constexpr std::string_view socket_pattern = "/tmp/.java_pid{}";

std::string socket_path() { return fmt::format(socket_pattern, getpid()); }
bool is_trusted(uid_t user) { return user == 0 || user == geteuid(); }

// A tool connects as soon as it sees the name, so the socket gets that last.
int open_socket() {
  const std::string draft = socket_path() + ".tmp";
  sockaddr_un address{.sun_family = AF_UNIX};
  draft.copy(address.sun_path, sizeof address.sun_path - 1);
  unlink(draft.c_str());
  const int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (listener >= 0 && bind(listener, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 &&
      chmod(draft.c_str(), 0600) == 0 && chown(draft.c_str(), geteuid(), getegid()) == 0 &&
      listen(listener, max_clients) == 0 && std::rename(draft.c_str(), socket_path().c_str()) == 0) {
    return listener;
  }
  print_warning(fmt::format("tools cannot attach: {}: {}", socket_path(), std::strerror(errno)));
  unlink(draft.c_str());
  if (listener >= 0) close(listener);
  return -1;
}

class Client {
 public:
  explicit Client(int connection) : connection_(connection) {}
  ~Client() { close(connection_); }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  pollfd interest() const { return {connection_, static_cast<short>(reply_.empty() ? POLLIN : POLLOUT)}; }
  bool is_finished() const { return is_finished_; }

  // In the blocked state.
  void exchange_bytes() {
    char block[4 * kib];
    const ssize_t count = reply_.empty()
                              ? recv(connection_, block, sizeof block, 0)
                              : send(connection_, &reply_[sent_], reply_.size() - sent_, MSG_NOSIGNAL);
    if (count <= 0) {
      is_finished_ = count == 0 || (errno != EAGAIN && errno != EINTR);
    } else if (!reply_.empty()) {
      is_finished_ = (sent_ += count) == reply_.size();
    } else {
      request_.append(block, count);
      if (const std::optional<Reply> refusal = refuse_request(request_)) set_reply(*refusal);
    }
  }

  void answer_if_ready(JavaThread& thread) {
    if (!reply_.empty()) return;
    if (const std::optional<Request> request = parse_request(request_))
      set_reply(run_attach_operation(thread, *request));
  }

 private:
  void set_reply(const Reply& reply) { reply_ = fmt::format("{}\n{}", reply.status, reply.text); }

  int connection_;
  std::string request_, reply_;
  size_t sent_ = 0;
  bool is_finished_ = false;
};

class Server {
 public:
  void run(JavaThread& thread) {
    for (;;) {
      {
        const BlockedScope blocked(thread);
        if (listener_ < 0 && !listen_anew()) return;
        exchange_bytes();
      }
      for (Client& client : clients_) client.answer_if_ready(thread);
    }
  }

 private:
  bool listen_anew() {
    const std::lock_guard lock(listener_lock);
    if (listening_socket >= 0) close(listening_socket);
    listening_socket = listener_ = open_socket();
    return has_thread = listener_ >= 0;
  }

  void exchange_bytes() {
    std::vector<pollfd> interests{{listener_, POLLIN}};
    for (const Client& client : clients_) interests.push_back(client.interest());
    if (poll(interests.data(), interests.size(), -1) <= 0) return;
    for (size_t index = 1; Client & client : clients_) {
      if (interests[index++].revents != 0) client.exchange_bytes();
    }
    clients_.remove_if([](const Client& client) { return client.is_finished(); });
    if (interests[0].revents == POLLIN) {
      accept_client();
    } else if (interests[0].revents != 0) {
      listener_ = -1;
    }
  }

  void accept_client() {
    constexpr useconds_t pause_without_descriptors = 100'000;
    const int connection = accept4(listener_, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (connection < 0) {
      if (errno == EMFILE || errno == ENFILE) usleep(pause_without_descriptors);
      return;
    }
    ucred peer{};
    socklen_t size = sizeof peer;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || !is_trusted(peer.uid)) {
      close(connection);
      return;
    }
    if (clients_.size() == max_clients) clients_.pop_front();
    clients_.emplace_back(connection);
  }

  int listener_ = -1;
  std::list<Client> clients_;  // The oldest first.
};

void serve(JavaThread& thread) { Server().run(thread); }

}  // namespace

void start_attach_listener(JavaThread& thread) {
  {
    const BlockedScope blocked(thread);
    const std::lock_guard lock(listener_lock);
    if (std::exchange(has_thread, true)) {
      // Something has cleaned /tmp. This wakes the thread, which makes another socket.
      if (listening_socket >= 0 && ::access(socket_path().c_str(), F_OK) != 0)
        shutdown(listening_socket, SHUT_RDWR);
      return;
    }
  }
  try {
    start_service_thread(thread, "Attach Listener", serve);
  } catch (...) {
    const BlockedScope blocked(thread);
    const std::lock_guard lock(listener_lock);
    has_thread = false;
    throw;
  }
}

bool is_attach_requested(JavaThread& thread) {
  const BlockedScope blocked(thread);
  return std::ranges::any_of(std::array{".", "/tmp"}, [](const char* folder) {
    struct stat status {};
    return lstat(fmt::format("{}/.attach_pid{}", folder, getpid()).c_str(), &status) == 0 &&
           is_trusted(status.st_uid);
  });
}

void remove_attach_socket() {
  char path[sizeof(sockaddr_un::sun_path)] = {};  // After a crash, malloc may not work.
  fmt::format_to(path, socket_pattern, getpid());
  unlink(path);
}

}  // namespace fermata::vm::service
