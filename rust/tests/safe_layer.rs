//! The safe layer, panics included. No test sleeps: each waits until it can see what it is waiting for.
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{mpsc, Arc};
use std::thread;
use std::time::Duration;

use fermata::{sys, Domain, Error, Mutator, Mutex, Options, ThreadId};

fn wait_until(condition: impl Fn() -> bool) {
    while !condition() {
        thread::yield_now();
    }
}

struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}

/// Runs `test` beside an attached thread, whose `body` ends by calling the function that it is given.
fn beside(
    domain: &Domain,
    body: impl FnOnce(&mut Mutator, &dyn Fn(&dyn Fn())) + Send,
    test: impl FnOnce(ThreadId),
) {
    let is_over = &AtomicBool::new(false);
    let (ready, id) = mpsc::channel();
    thread::scope(|scope| {
        scope.spawn(move || {
            let mut mutator = domain.attach("worker").unwrap();
            let id = mutator.id();
            body(&mut mutator, &|step| {
                ready.send(id).unwrap();
                wait_until(|| {
                    step();
                    is_over.load(SeqCst)
                });
            });
        });
        let _end = SetOnDrop(is_over);
        test(id.recv().unwrap());
    });
}

fn beside_polling(domain: &Domain, test: impl FnOnce(ThreadId)) {
    beside(domain, |mutator, repeat| repeat(&|| mutator.poll()), test);
}

fn panic_of<R>(action: impl FnOnce() -> R) -> &'static str {
    *catch_unwind(AssertUnwindSafe(action)).err().expect("a panic").downcast().unwrap()
}

fn state_of(domain: &Domain, id: ThreadId) -> u32 {
    domain.handshake(id, |thread| thread.state()).unwrap()
}

#[test]
fn a_stop_holds_a_polling_thread_and_finds_its_stack() {
    let domain = Domain::new().unwrap();
    let (laps, local) = (AtomicU64::new(0), AtomicUsize::new(0));
    let body = |mutator: &mut Mutator, repeat: &dyn Fn(&dyn Fn())| {
        let on_stack = 0usize;
        local.store(&on_stack as *const usize as usize, SeqCst);
        repeat(&|| {
            laps.fetch_add(1, SeqCst);
            mutator.poll();
        });
    };
    beside(&domain, body, |id| {
        let mut seen = Vec::new();
        let stopped_at = domain.stop_world("test", |stop| {
            let before = laps.load(SeqCst);
            stop.visit_threads(|thread| {
                assert!(thread.roots().unwrap().stack.contains(&(local.load(SeqCst) as *const usize)));
                seen.push((thread.id(), thread.name()));
            });
            assert_eq!(laps.load(SeqCst), before);
            before
        });
        assert_eq!(seen, [(id, "worker".to_owned())]);
        wait_until(|| laps.load(SeqCst) > stopped_at.unwrap());
    });
}

#[test]
fn a_stop_waits_only_for_a_thread_that_is_running() {
    for options in [Options::default(), Options::default().fence_transitions()] {
        let domain = Domain::with_options(options).unwrap();
        let expect_state = |state| {
            let domain = &domain;
            move |id| assert_eq!(domain.stop_world("test", |_| state_of(domain, id)), Ok(state))
        };
        let native = |mutator: &mut Mutator, repeat: &dyn Fn(&dyn Fn())| {
            let mut native = mutator.native();
            native.call_back(|inner| assert_eq!(state_of(&domain, inner.id()), sys::FERMATA_STATE_RUNNING));
            repeat(&|| {});
        };
        beside(&domain, native, expect_state(sys::FERMATA_STATE_NATIVE));
        let blocked = |mutator: &mut Mutator, repeat: &dyn Fn(&dyn Fn())| {
            let _blocked = mutator.blocked();
            repeat(&|| {});
        };
        beside(&domain, blocked, expect_state(sys::FERMATA_STATE_BLOCKED));
        beside(
            &domain,
            |_, repeat| repeat(&|| {}),
            |_| {
                let result = domain.stop_world_within("late", Duration::ZERO, |_| ());
                assert_eq!(result, Err(Error(sys::FERMATA_TIMED_OUT)));
            },
        );
    }
}

#[test]
fn a_panic_in_a_closure_resumes_in_its_caller_and_leaves_the_domain_usable() {
    let domain = Domain::new().unwrap();
    beside_polling(&domain, |id| {
        assert_eq!(panic_of(|| domain.stop_world("test", |_| panic!("stop"))), "stop");
        assert_eq!(
            panic_of(|| domain.stop_world("test", |stop| stop.visit_threads(|_| panic!("visit")))),
            "visit"
        );
        assert_eq!(panic_of(|| domain.handshake(id, |_| panic!("handshake"))), "handshake");
        assert_eq!(panic_of(|| domain.handshake_all(|_| panic!("all"))), "all");
        let (requester, has_helped) = (thread::current().id(), AtomicBool::new(false));
        let work = || {
            if thread::current().id() != requester {
                has_helped.store(true, SeqCst);
                panic!("helper");
            }
            wait_until(|| has_helped.load(SeqCst));
        };
        assert_eq!(panic_of(|| domain.stop_world("test", |stop| stop.share_work(1, work))), "helper");
        domain.post(id, |_| panic!("posted")).unwrap();
        assert_ne!(domain.handshake(id, |_| thread::current().id()).unwrap(), requester);
    });
}

#[test]
fn a_payload_that_panics_when_it_is_dropped_does_not_unwind_through_the_library() {
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("dropped");
        }
    }
    let domain = Domain::new().unwrap();
    let _mutator = domain.attach("main").unwrap();
    let worker = |mutator: &mut Mutator, repeat: &dyn Fn(&dyn Fn())| repeat(&|| mutator.poll());
    beside(&domain, worker, |_| {
        let caught = catch_unwind(AssertUnwindSafe(|| domain.handshake_all(|_| std::panic::panic_any(Bomb))));
        assert!(caught.as_ref().unwrap_err().is::<Bomb>());
        std::mem::forget(caught);
    });
}

#[test]
fn a_panic_in_the_request_handler_resumes_in_the_poll_and_guards_unwind() {
    let domain =
        Domain::with_options(Options::default().on_request(|bits| assert!(bits != 2, "request"))).unwrap();
    let mut mutator = domain.attach("main").unwrap();
    mutator.defer_requests(2);
    mutator.request(3);
    mutator.poll();
    assert_eq!(mutator.defer_requests(0), 2);
    assert_eq!(panic_of(|| mutator.native().call_back(|inner| inner.poll())), "request");
    assert_eq!(state_of(&domain, mutator.id()), sys::FERMATA_STATE_RUNNING);
    assert!(!mutator.poll_pending());
}

#[test]
fn a_posted_closure_is_dropped_whether_or_not_it_runs() {
    let domain = Domain::new().unwrap();
    let runs = Arc::new(AtomicUsize::new(0));
    let post = |id| {
        let runs = Arc::clone(&runs);
        domain.post(id, move |_| runs.store(runs.load(SeqCst) + 1, SeqCst))
    };
    let mutator = domain.attach("main").unwrap();
    let id = mutator.id();
    post(id).unwrap();
    mutator.poll();
    post(id).unwrap();
    drop(mutator);
    assert_eq!(post(id), Err(Error(sys::FERMATA_THREAD_GONE)));
    assert_eq!((runs.load(SeqCst), Arc::strong_count(&runs)), (1, 1));
}

#[test]
fn frames_are_processed_as_the_thread_returns_into_them() {
    let frames = Arc::new(Mutex::new(Vec::new()));
    let processed = Arc::clone(&frames);
    let options = Options::default().on_watermark(move |_, frame| {
        processed.lock(None).push(frame);
        frame + 2
    });
    let domain = Domain::with_options(options).unwrap();
    let mutator = domain.attach("main").unwrap();
    domain.handshake(mutator.id(), |thread| thread.set_watermark(2)).unwrap().unwrap();
    (1..=4).for_each(|frame| mutator.poll_return(frame));
    assert_eq!(*frames.lock(Some(&mutator)), [2, 4]);
}

#[test]
fn a_thread_that_waits_for_the_mutex_holds_up_no_stop() {
    let domain = Domain::new().unwrap();
    let mutex = Mutex::new(0);
    let mut guard = mutex.lock(None);
    let body = |mutator: &mut Mutator, repeat: &dyn Fn(&dyn Fn())| {
        repeat(&|| assert_eq!(*mutex.lock(Some(mutator)), 1))
    };
    beside(&domain, body, |_| {
        domain.stop_world("test", |_| *guard += 1).unwrap();
        drop(guard);
    });
}

#[test]
fn refusals_are_errors() {
    let domain = Domain::with_options(Options::default().max_threads(1)).unwrap();
    assert_eq!(domain.attach("a\0b").err(), Some(Error(sys::FERMATA_INVALID_ARGUMENT)));
    let mutator = domain.attach("main").unwrap();
    let again = domain.attach("again").err().unwrap();
    assert_eq!(again.to_string(), "the calling thread is already attached to this domain");
    assert_eq!(domain.resume(mutator.id()), Err(Error(sys::FERMATA_NOT_SUSPENDED)));
    let _forbidden = mutator.forbid_safepoints();
    assert_eq!(domain.await_grace_period(), Err(Error(sys::FERMATA_SAFEPOINT_FORBIDDEN)));
    assert_eq!(domain.suspend(mutator.id()), Err(Error(sys::FERMATA_SAFEPOINT_FORBIDDEN)));
    assert!(Domain::with_options(Options::default().flags(1 << 30)).is_err());
}
