import groovy.json.JsonOutput
import groovy.json.JsonSlurper
import groovy.transform.*

@Canonical class Order { String item; int count; BigDecimal price }
trait Greeter { String greet() { "Hello from ${getClass().simpleName}" } }
class Shop implements Greeter { def methodMissing(String name, args) { "$name${args.toList()}" } }
@Memoized BigInteger fibonacci(int n) { n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2) }

def orders = (1..3000).collect { new Order("item${it % 7}", it % 5, it / 8) }
def totals = orders.groupBy { it.item }.collectEntries { item, all -> [item, all.sum { it.count * it.price }] }
println new JsonSlurper().parseText(JsonOutput.toJson(totals)).sort()
String.metaClass.shout = { -> delegate.toUpperCase() + '!' }
println([new Shop().greet().shout(), new Shop().sell(1, 'two'), fibonacci(90)])
new groovy.xml.MarkupBuilder().orders { orders.take(2).each { order(count: it.count, it.item) } }
println((1..20).sum { new GroovyShell().evaluate("$it * $it") })
