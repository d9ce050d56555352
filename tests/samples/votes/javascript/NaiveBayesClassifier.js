// Works in logarithms, and prints six digits with an exponent.
const fs = require("fs");

const read = (path) => fs.readFileSync(path, "utf8").trim().split("\n").map((l) => l.split(","));
const training = read(process.argv[2]);

function logScore(party, votes) {
  const rows = training.filter((row) => row[0] === party);
  let sum = Math.log(rows.length / training.length);
  votes.forEach((vote, bill) => {
    if (vote === "?") return;
    const count = rows.filter((row) => row[bill + 1] === vote).length;
    sum += Math.log(count ? count / rows.length : 1 / training.length);
  });
  return sum;
}

for (const votes of read(process.argv[3])) {
  const margin = logScore("democrat", votes) - logScore("republican", votes);
  const probability = 1 / (1 + Math.exp(-Math.abs(margin)));
  console.log(`${margin > 0 ? "democrat" : "republican"},${probability.toExponential(5)}`);
}
