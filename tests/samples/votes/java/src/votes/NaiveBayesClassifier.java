package votes;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;

public class NaiveBayesClassifier {
    public static void main(String[] args) throws IOException {
        Party democrat = new Party();
        Party republican = new Party();
        for (String line : Files.readAllLines(Paths.get(args[0]))) {
            String[] cells = line.split(",");
            (cells[0].equals("democrat") ? democrat : republican).add(cells);
        }
        int total = democrat.rows + republican.rows;
        for (String line : Files.readAllLines(Paths.get(args[1]))) {
            double d = democrat.score(line.split(","), total);
            double r = republican.score(line.split(","), total);
            System.out.println((d > r ? "democrat," : "republican,") + Math.max(d, r) / (d + r));
        }
    }
}
