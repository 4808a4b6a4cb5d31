(defgeneric derive (form)
  (:method ((form number)) 0)
  (:method ((form symbol)) 1)
  (:method ((form cons))
    (destructuring-bind (operator a b) form
      (ecase operator
        (+ `(+ ,(derive a) ,(derive b)))
        (* `(+ (* ,(derive a) ,b) (* ,a ,(derive b))))))))
(let ((slope (compile nil `(lambda (x) ,(derive '(* x (+ (* x x) 3)))))))
  (format t "~{~a~^ ~}~%~r~%" (loop for x below 5 collect (funcall slope (/ x 3))) (expt 2 40)))
(print (handler-case (derive '(- x 1)) (error () :refused)))
