(require '[clojure.core.reducers :as r] '[clojure.pprint :refer [pprint]])

(defprotocol Shape (area [this]))
(defrecord Square [side] Shape (area [_] (* side side)))
(defmulti describe class)
(defmethod describe Square [shape] (str "square of " (area shape)))

(def accounts (vec (repeatedly 8 #(ref 1000))))
(defn transfer [n] (dosync (alter (accounts (mod n 8)) - n) (alter (accounts (mod (* 3 n) 7)) + n)))
(run! deref (doall (for [part (partition 500 (range 2000))] (future (run! transfer part)))))

(pprint {:balances (mapv deref accounts)
         :shape (describe (->Square 3/2))
         :sum (r/fold + (r/map #(*' % %) (vec (range 100000))))
         :proxied (str (proxy [Object] [] (toString [] "proxy")))
         :overflow (try ((fn deeper [n] (inc (deeper n))) 0) (catch StackOverflowError _ :caught))})
(shutdown-agents)
