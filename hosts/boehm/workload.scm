;; Usage: guile workload.scm BUSY IDLE
;; BUSY threads share a fixed amount of list building, and check each list. IDLE threads wait meanwhile.
(use-modules (ice-9 threads))

(define busy (string->number (cadr (command-line))))
(define idle (string->number (caddr (command-line))))
(define lists 12000)
(define size 1000)

(define (build-lists count)
  (or (zero? count)
      (and (= (apply + (iota size 1)) (/ (* size (+ size 1)) 2))
           (build-lists (- count 1)))))

(define (start count body)
  (map (lambda (index) (call-with-new-thread body)) (iota count)))

(define gate (make-mutex))
(lock-mutex gate)
(define waiters (start idle (lambda () (with-mutex gate #t))))
(define results (map join-thread (start busy (lambda () (build-lists (quotient lists busy))))))
(unlock-mutex gate)
(for-each join-thread waiters)
(exit (and-map identity results))
