"""Record what NLTK, e1071 and Weka answer on the golden tables: python -m tests.peers

It needs the Python package nltk and Debian's r-cran-e1071 and weka.
"""

import csv
import json
import subprocess
import tempfile
from pathlib import Path

from nbexact.cases import golden

WEKA = "/usr/share/java/weka.jar"
R_PROGRAM = """
library(e1071)
a <- commandArgs(TRUE)
read <- function(path) read.csv(path, colClasses = "factor", na.strings = "?")
training <- read(a[1])
model <- naiveBayes(training[names(training) != a[3]], training[[a[3]]])
p <- predict(model, read(a[2]), type = "raw")
writeLines(format(packageVersion("e1071")))
writeLines(sprintf("%s,%.17g", predict(model, read(a[2])), apply(p, 1, max)))
"""
JAVA_PROGRAM = """
import weka.core.*;
public class Peer {
    static Instances read(String path, String target) throws Exception {
        Instances data = new Instances(new java.io.FileReader(path));
        data.setClass(data.attribute(target));
        return data;
    }
    public static void main(String[] a) throws Exception {
        var model = new weka.classifiers.bayes.NaiveBayes();
        model.buildClassifier(read(a[0], a[2]));
        Instances test = read(a[1], a[2]);
        System.out.println(Version.VERSION);
        for (int i = 0; i < test.numInstances(); i++) {
            int best = (int) model.classifyInstance(test.instance(i));
            double p = model.distributionForInstance(test.instance(i))[best];
            System.out.println(test.classAttribute().value(best) + "," + p);
        }
    }
}
"""


def rows(path):
    lines = path.read_text().splitlines()
    return [{k: v for k, v in row.items() if v != "?"} for row in csv.DictReader(lines)]


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()


def run_nltk(train, test, target):
    import nltk

    model = nltk.NaiveBayesClassifier.train([(row, row.pop(target)) for row in rows(train)])
    answers = [model.prob_classify(row) for row in rows(test)]
    return [nltk.__version__, *(f"{a.max()},{a.prob(a.max())!r}" for a in answers)]


def run_e1071(train, test, target):
    return output("Rscript", "-e", R_PROGRAM.strip().replace("\n", ";"), train, test, target)


def run_weka(train, test, target):
    names = train.read_text().splitlines()[0].split(",")
    values = {n: dict.fromkeys(row[n] for row in rows(train) if n in row) for n in names}
    header = ["@relation r", *(f"@attribute {n} {{{','.join(values[n])}}}" for n in names), "@data"]
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("Peer.java", "train.arff", "test.arff")]
        paths[0].write_text(JAVA_PROGRAM)
        for source, path in zip((train, test), paths[1:], strict=True):
            data = [",".join(row.get(name, "?") for name in names) for row in rows(source)]
            path.write_text("\n".join(header + data) + "\n")
        return output("java", "-cp", WEKA, *paths, target)


PEERS = {"nltk": run_nltk, "e1071": run_e1071, "weka": run_weka}

if __name__ == "__main__":
    for folder, record in golden.load(kinds=["table"]):
        for name in [name for name in record["conventions"] if name in PEERS]:
            paths = folder / "training.csv", folder / "test.csv"
            version, *lines = PEERS[name](*paths, record["target"])
            (folder / f"observed.{name}.txt").write_text("\n".join(lines) + "\n")
            record.setdefault("observed", {})[name] = version.strip()
        (folder / "case.json").write_text(json.dumps(record, indent=2) + "\n")
