// Small programs on the C API, each of whose threads picks its steps at random.
//
// A thread writes its cell whenever it runs, and an operation writes the cells of the threads that it
// holds, so a thread that runs when it should not is a data race. Threads end by waiting for the
// requesters, so a lost wake-up is a deadlock.
#include <array>
#include <string_view>
#include <utility>

#include "fermata/fermata.h"

namespace fermata::model {
namespace {

void succeed(fermata_status status) { require(status == FERMATA_OK, fermata_status_message(status)); }

struct Mutator {
  void touch() { cell.increment(); }
  void run() {
    touch();
    require(!has_stale_code(), "a thread fences after code is patched");
    require(!has_stale_frame, "a thread processes its newest frame before it resumes");
  }

  // Under per-thread pages, generated code looks at nothing but the page.
  void poll() {
    if (good_page == nullptr)
      fermata_poll(self);
    else if (__atomic_load_n(&self->poll_page, __ATOMIC_RELAXED) != good_page)
      fermata_poll_slow(self);
  }

  void step() {
    run();
    switch (choose(4)) {
      case 0: poll(); break;
      case 1:
        fermata_enter_native(self);
        fermata_leave_native(self);
        break;
      case 2:
        fermata_enter_blocked(self);
        fermata_leave_blocked(self);
        break;
      default:
        fermata_enter_blocked(self);
        if (!fermata_try_leave_blocked(self)) fermata_leave_blocked(self);
    }
    run();
  }

  void rest_until(Latch& latch) {
    switch (choose(3)) {
      case 0:
        for (; !latch.is_open(); yield()) {
          poll();
          run();
        }
        break;
      case 1:
        fermata_enter_native(self);
        latch.await();
        fermata_leave_native(self);
        break;
      default:
        fermata_enter_blocked(self);
        latch.await();
        fermata_leave_blocked(self);
    }
    run();
  }

  Cell cell;
  fermata_thread* self = nullptr;
  fermata_thread_id id = 0;
  const void* good_page = nullptr;
  bool has_stale_frame = false;
};

// The first threads are requesters, attached or not. The next are mutators.
class World : public Scenario {
 public:
  World(unsigned requesters, unsigned mutators)
      : requesters_(requesters), cast_(requesters + mutators), ready_(cast_), done_(requesters) {
    fermata_options options{};
    options.max_threads = thread_count;
    options.visibility = choose(3) == 0 ? FERMATA_VISIBILITY_FENCE : FERMATA_VISIBILITY_MEMBARRIER;
    options.polling = choose(4) == 0 ? FERMATA_POLLING_THREAD_PAGE : FERMATA_POLLING_WORD;
    options.flags = choose(6) == 0 ? FERMATA_NATIVE_ROOTS : 0;
    options.on_watermark = [](fermata_thread* thread, uintptr_t, void*) {
      static_cast<Mutator*>(fermata_user_data(thread))->has_stale_frame = false;
      return FERMATA_WATERMARK_NONE;
    };
    succeed(fermata_domain_create(&options, &domain));
  }
  World(const World&) = delete;
  ~World() override { succeed(fermata_domain_destroy(domain)); }

  void run(unsigned thread) override {
    if (thread >= cast_) return;
    Mutator& me = threads[thread];
    const bool is_requester = thread < requesters_;
    if (!is_requester || choose(2) == 0) attach(me);
    ready_.count_down();
    ready_.await();
    if (is_requester) {
      request(me);
      done_.count_down();
    } else {
      mutate(me);
    }
    if (me.self == nullptr) return;
    me.rest_until(done_);
    detach(me);
  }

 protected:
  virtual void request(Mutator& me) = 0;
  virtual void mutate(Mutator& me) {
    for (unsigned steps = choose(4); steps != 0; --steps) me.step();
  }

  void attach(Mutator& me) {
    succeed(fermata_attach(domain, nullptr, &me.self));
    me.id = fermata_id(me.self);
    fermata_set_user_data(me.self, &me);
    // No requester can have armed a page before all are ready.
    if (!ready_.is_open()) good_page_ = __atomic_load_n(&me.self->poll_page, __ATOMIC_RELAXED);
    me.good_page = good_page_;
    me.touch();
  }

  static void detach(Mutator& me) {
    me.touch();
    succeed(fermata_detach(me.self));
    me.self = nullptr;
  }

  static void touch_all(void* world) {
    for (Mutator& thread : static_cast<World*>(world)->threads) thread.touch();
  }
  void stop() { succeed(fermata_stop_world(domain, "model", touch_all, this)); }

  struct Visit {
    static void run(fermata_thread*, void* visit) {
      static_cast<Visit*>(visit)->target.touch();
      static_cast<Visit*>(visit)->runs.increment();
    }
    static void cancel(void* visit) { ++static_cast<Visit*>(visit)->cancellations; }

    Mutator& target;
    Cell runs{};
    int cancellations = 0;
  };

  void handshake(Mutator& target) {
    Visit visit{target};
    succeed(fermata_handshake(domain, target.id, Visit::run, &visit));
    require(visit.runs.read() == 1, "a handshake runs once");
  }

  Mutator& first_mutator() { return threads[requesters_]; }

  fermata_domain* domain = nullptr;
  std::array<Mutator, thread_count> threads;

 private:
  unsigned requesters_;
  unsigned cast_;
  Latch ready_;
  Latch done_;
  const void* good_page_ = nullptr;
};

// A thread wakes from one stop as the next begins, or rejoins the active set as a stop drops it.
struct BackToBack : World {
  BackToBack() : World(1, 1 + choose(3)) {}
  void request(Mutator&) override {
    for (unsigned stops = 1 + choose(3); stops != 0; --stops) stop();
  }
};

struct Rivals : World {
  Rivals() : World(2 + choose(2), 1) {}
  void request(Mutator&) override {
    fermata_stop_request request{};
    request.flags = choose(2) == 0 ? FERMATA_STOP_SHARED : 0;
    request.timeout_ns = choose(3) == 0 ? 1 : 0;
    const fermata_status status = fermata_stop_with(domain, &request, touch_all, static_cast<World*>(this));
    if (status == FERMATA_TIMED_OUT)
      stop();
    else
      succeed(status);
  }
};

struct ComingAndGoing : BackToBack {
  void mutate(Mutator& me) override {
    detach(me);
    attach(me);
    me.step();
  }
};

struct SharedWork : World {
  SharedWork() : World(1, 2) {}
  void request(Mutator&) override {
    const auto share = [](void* self) {
      auto& world = *static_cast<SharedWork*>(self);
      world.input.increment();
      succeed(fermata_share_work(world.domain, 1 + choose(2), work, self));
      touch_all(static_cast<World*>(&world));
      world.input.increment();
    };
    succeed(fermata_stop_world(domain, "model", share, this));
  }
  static void work(void* self) {
    yield();
    require(static_cast<SharedWork*>(self)->input.read() == 1, "helpers see their input");
  }

  Cell input;
};

// The stop leaves work that each thread, the requester too, must do before it runs.
struct Aftermath : World {
  Aftermath() : World(1 + choose(2), 2) {}
  void request(Mutator& me) override {
    const auto operation = [](void* domain_pointer) {
      auto* stopped = static_cast<fermata_domain*>(domain_pointer);
      patch_code();
      succeed(fermata_code_patched(stopped));
      succeed(fermata_visit_threads(stopped, mark, nullptr));
    };
    succeed(fermata_stop_world(domain, "model", operation, domain));
    if (me.self != nullptr) me.run();
  }
  static void mark(fermata_thread* thread, void*) {
    static_cast<Mutator*>(fermata_user_data(thread))->has_stale_frame = true;
    succeed(fermata_set_watermark(thread, FERMATA_WATERMARK_TOP));
  }
};

struct Handshakes : World {
  Handshakes() : World(1 + choose(2), 1) {}
  void request(Mutator&) override {
    for (unsigned count = 1 + choose(2); count != 0; --count)
      choose(4) == 0 ? stop() : handshake(first_mutator());
  }
};

struct PostAndExit : World {
  PostAndExit() : World(1, 1) {}
  void mutate(Mutator& me) override {
    World::mutate(me);
    detach(me);
  }
  void request(Mutator&) override {
    Visit visit{first_mutator()};
    fermata_ticket* ticket = nullptr;
    fermata_status status =
        fermata_handshake_post(domain, visit.target.id, Visit::run, Visit::cancel, &visit, &ticket);
    if (status == FERMATA_THREAD_GONE) return;
    status = choose(2) == 0 ? fermata_ticket_wait(ticket) : fermata_ticket_cancel(ticket);
    require(visit.runs.read() + visit.cancellations == 1, "a posted handshake runs or is cancelled, once");
    require(status == (visit.cancellations == 0 ? FERMATA_OK : FERMATA_CANCELLED), "the status says which");
  }
};

struct Suspension : World {
  Suspension() : World(2, 1) {}
  void request(Mutator& me) override {
    Mutator& target = first_mutator();
    if (&me != threads.data()) {
      succeed(fermata_suspend(domain, target.id));
      return succeed(fermata_resume(domain, target.id));
    }
    succeed(fermata_suspend(domain, target.id));
    target.touch();
    if (choose(2) == 0) stop();
    target.touch();
    succeed(fermata_resume(domain, target.id));
  }
};

// Readers follow an index to a cell, which the writer reuses after a grace period.
struct GracePeriod : World {
  GracePeriod() : World(1, 2) {}
  void mutate(Mutator& me) override {
    for (int reads = 0; reads < 2; ++reads) {
      versions[__atomic_load_n(&current, __ATOMIC_SEQ_CST)].read();
      me.step();
    }
  }
  void request(Mutator&) override {
    __atomic_store_n(&current, 1, __ATOMIC_SEQ_CST);
    succeed(fermata_await_grace_period(domain));
    versions[0].increment();
  }

  uint32_t current = 0;
  std::array<Cell, 2> versions;
};

// The stop's operation needs a mutex that the stopped threads are contending for.
struct Locking : World {
  Locking() : World(1, 3) {}
  void use(fermata_thread* self) {
    fermata_mutex_lock(&mutex, self);
    guarded.increment();
    yield();
    fermata_mutex_unlock(&mutex);
  }
  void mutate(Mutator& me) override {
    use(me.self);
    me.touch();
  }
  void request(Mutator&) override {
    const auto operation = [](void* self) {
      static_cast<Locking*>(self)->use(nullptr);
      touch_all(static_cast<World*>(static_cast<Locking*>(self)));
    };
    succeed(fermata_stop_world(domain, "model", operation, this));
  }

  fermata_mutex mutex{};
  Cell guarded;
};

// Two mutators take turns on one fiber, while stops and handshakes work on its frames.
struct Migration : World {
  Migration() : World(1, 2) {}
  ~Migration() override { require(fiber == nullptr, "the last to finish destroys the fiber"); }
  void run(unsigned thread) override {
    if (thread == 0) succeed(fermata_fiber_create(domain, &frames, sizeof frames, &fiber));
    World::run(thread);
    // Pairs with itself, so that the last comes after every use of the fiber.
    if (__atomic_fetch_add(&finished, 1, __ATOMIC_ACQ_REL) != thread_count - 1) return;
    succeed(fermata_fiber_destroy(std::exchange(fiber, nullptr)));
  }
  // The model has no second stack, so each jump stays where it is and then counts as having come back.
  void mutate(Mutator& me) override {
    struct Turn {
      Cell& frames;
      Mutator& me;
    } turn{frames, me};
    const auto run_on_fiber = [](void* pointer) {
      const Turn& given = *static_cast<Turn*>(pointer);
      given.frames.increment();
      given.me.step();
      given.frames.increment();
    };
    const fermata_status status = fermata_switch_fiber(&me.self, fiber, run_on_fiber, &turn);
    require(status == FERMATA_OK || status == FERMATA_WRONG_STATE,
            "a switch fails only if the fiber is in use");
    me.run();
  }
  void request(Mutator&) override {
    const auto touch = [](fermata_fiber*, void* cell) { static_cast<Cell*>(cell)->increment(); };
    succeed(fermata_handshake_fiber(fiber, touch, &frames));
    const auto operation = [](void* cell) { static_cast<Cell*>(cell)->increment(); };
    succeed(fermata_stop_world(domain, "model", operation, &frames));
  }

  fermata_fiber* fiber = nullptr;
  Cell frames;
  uint32_t finished = 0;
};

// Each thread is in one of two domains, both or neither, and has a cell for each. Two or three of them make
// requests. Whenever host code runs on a thread, in an operation too, it writes the cells of all its domains.
class TwoDomains : public Scenario {
 public:
  TwoDomains() {
    fermata_options options{};
    options.max_threads = thread_count;
    for (fermata_domain*& domain : domains_) succeed(fermata_domain_create(&options, &domain));
  }
  TwoDomains(const TwoDomains&) = delete;
  ~TwoDomains() override {
    for (fermata_domain* domain : domains_) succeed(fermata_domain_destroy(domain));
  }

  void run(unsigned thread) override {
    Member& me = members_[thread];
    for (size_t index = 0; index < domains_.size(); ++index) {
      if (choose(4) == 0) continue;
      succeed(fermata_attach(domains_[index], nullptr, &me[index].self));
      me[index].id = fermata_id(me[index].self);
    }
    ready_.count_down();
    ready_.await();
    if (thread < requesters_) {
      for (unsigned count = 1 + choose(2); count != 0; --count) request(me, choose(2));
      done_.count_down();
    }
    for (unsigned steps = choose(3); steps != 0; --steps) {
      if (Mutator& half = me[choose(2)]; half.self != nullptr) half.step();
      touch_own(me);
    }
    rest(me);
    for (Mutator& half : me)
      if (half.self != nullptr) succeed(fermata_detach(half.self));
  }

 private:
  using Member = std::array<Mutator, 2>;

  struct Request {
    TwoDomains& world;
    Member& requester;
    unsigned index;
    bool nests;
  };

  static void touch_own(Member& me) {
    for (Mutator& half : me)
      if (half.self != nullptr) half.touch();
  }

  static void operate(void* pointer) {
    const Request& request = *static_cast<Request*>(pointer);
    for (Member& member : request.world.members_) member[request.index].touch();
    touch_own(request.requester);
    if (!request.nests) return;
    Request inner{request.world, request.requester, 1 - request.index, false};
    const fermata_status status =
        fermata_stop_world(request.world.domains_[inner.index], "inner", operate, &inner);
    require(status == FERMATA_OK || status == FERMATA_WOULD_DEADLOCK, "a nested stop runs, or is refused");
  }

  void request(Member& me, unsigned index) {
    if (choose(4) == 0) {
      Mutator& target = members_[choose(thread_count)][index];
      const auto touch = [](fermata_thread*, void* held) { static_cast<Mutator*>(held)->touch(); };
      if (target.id != 0) succeed(fermata_handshake(domains_[index], target.id, touch, &target));
    } else {
      Request request{*this, me, index, choose(4) == 0};
      succeed(fermata_stop_world(domains_[index], "model", operate, &request));
    }
    touch_own(me);
  }

  void rest(Member& me) {
    const bool polls = choose(2) == 0;
    for (; polls && !done_.is_open(); yield()) {
      for (Mutator& half : me)
        if (half.self != nullptr) half.poll();
      touch_own(me);
    }
    for (Mutator& half : me)
      if (half.self != nullptr) fermata_enter_blocked(half.self);
    done_.await();
  }

  std::array<fermata_domain*, 2> domains_{};
  std::array<Member, thread_count> members_;
  unsigned requesters_ = 2 + choose(2);
  Latch ready_{thread_count};
  Latch done_{requesters_};
};

template <typename Kind>
Scenario* create() {
  return new Kind;
}

constexpr std::array<std::pair<std::string_view, Scenario* (*)()>, 12> scenarios{{
    {"back_to_back", create<BackToBack>},
    {"rivals", create<Rivals>},
    {"coming_and_going", create<ComingAndGoing>},
    {"shared_work", create<SharedWork>},
    {"aftermath", create<Aftermath>},
    {"handshakes", create<Handshakes>},
    {"post_and_exit", create<PostAndExit>},
    {"suspension", create<Suspension>},
    {"grace_period", create<GracePeriod>},
    {"locking", create<Locking>},
    {"migration", create<Migration>},
    {"two_domains", create<TwoDomains>},
}};

}  // namespace

Scenario* create_scenario(const char* name) {
  if (std::string_view(name) == "any") return scenarios[choose(scenarios.size())].second();
  for (const auto& [known, create] : scenarios)
    if (known == name) return create();
  return nullptr;
}

}  // namespace fermata::model
