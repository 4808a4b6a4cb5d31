sealed trait Expression
case class Constant(value: BigInt) extends Expression
case class Sum(left: Expression, right: Expression) extends Expression

object Expressions extends App {
  def evaluate(expression: Expression): BigInt = expression match {
    case Constant(value) => value
    case Sum(left, right) => evaluate(left) + evaluate(right)
  }
  val terms = for (n <- 1 to 100 if n % 3 == 0) yield Constant(BigInt(n).pow(9)): Expression
  println(s"${evaluate(terms.reduce(Sum))} ${terms.par.map(evaluate).max}")
}
