sealed class Shape
data class Circle(val radius: Double) : Shape()
data class Box(val width: Int, val height: Int = width) : Shape()

fun Shape.area() = when (this) {
    is Circle -> Math.PI * radius * radius
    is Box -> (width * height).toDouble()
}

fun main() = println(sequence { yield(Circle(1.0)); yield(Box(2)) }.associateWith { it.area() })
