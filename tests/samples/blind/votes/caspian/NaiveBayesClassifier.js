// caspian - naive bayes
var fs = require('fs');

var PARTIES = ['republican', 'democrat']; // republican first so it wins ties

function readRows(path) {
  return fs.readFileSync(path, 'utf8').split('\n')
    .map(function (l) { return l.trim(); })
    .filter(function (l) { return l.length; })
    .map(function (l) { return l.split(','); });
}

function addRow(model, row) {
  var p = model[row[0]];
  model.total++;
  p.seats++;
  row.slice(1).forEach(function (v, i) {
    if (v !== '?') p.bills[i][v]++;
  });
}

// builds the tables off of a row so it works with any number of votes (for my little tests)
function modelFrom(row) {
  var model = { total: 0 };
  PARTIES.forEach(function (name) {
    model[name] = {
      seats: 0,
      bills: row.slice(1).map(function () { return { y: 0, n: 0 }; })
    };
  });
  addRow(model, row);
  return model;
}

function tally(rows) {
  var model = modelFrom(rows[0]);
  for (var i = 0; i < rows.length; i++) {
    addRow(model, rows[i]);
  }
  // console.log(JSON.stringify(model, null, 2));
  return model;
}

function logJoint(model, name, votes) {
  var p = model[name];
  return votes.reduce(function (acc, v, i) {
    if (v === '?') return acc;
    var b = p.bills[i];
    var cond = b[v] ? b[v] / (b.y + b.n) : 1 / model.total;
    return acc + Math.log(cond);
  }, Math.log(p.seats / model.total));
}

function classify(model, votes) {
  var ps = PARTIES.map(function (name) { return Math.exp(logJoint(model, name, votes)); });
  var best = ps[1] > ps[0] * (1 + 1e-12) ? 1 : 0; // floating point ugh
  return PARTIES[best] + ',' + ps[best] / (ps[0] + ps[1]);
}

/*
function selfCheck(model, rows) {
  var good = rows.filter(function (r) { return classify(model, r.slice(1)).indexOf(r[0]) === 0; });
  console.error(good.length + '/' + rows.length);
}
*/

var trained = tally(readRows(process.argv[2]));
readRows(process.argv[3]).forEach(function (votes) {
  console.log(classify(trained, votes));
});
