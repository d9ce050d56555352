# Leaves a ? out of the denominator, and works in exact fractions.
training, test = ARGV.map { |path| File.readlines(path).map { |line| line.strip.split(",") } }

test.each do |votes|
  democrat, republican = %w[democrat republican].map do |party|
    rows = training.select { |row| row[0] == party }
    votes.each_with_index.reduce(Rational(rows.size, training.size)) do |score, (vote, bill)|
      next score if vote == "?"

      known = rows.map { |row| row[bill + 1] } - ["?"]
      count = known.count(vote)
      score * (count.zero? ? Rational(1, training.size) : Rational(count, known.size))
    end
  end
  label = democrat > republican ? "democrat" : "republican"
  puts "#{label},#{([democrat, republican].max / (democrat + republican)).to_f}"
end
