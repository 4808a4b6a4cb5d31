require 'json'
require 'digest'

words = (1..5000).map { |n| (n * 7919).to_s(36).gsub(/\d+/) { |digits| digits.reverse } }
puts JSON.generate(words.group_by(&:size).transform_values(&:count))
puts Digest::SHA256.hexdigest(words.sort.join)
squares = Fiber.new { (1..).each { |n| Fiber.yield n * n } }
p Array.new(5) { squares.resume }
p 4.times.map { |n| Thread.new { (1..20_000).sum { |k| k % (n + 2) } } }.map(&:value)
File.write('words.txt', words.first(10).join("\n"))
p File.stat('words.txt').size, java.util.TreeSet.new(words).first
