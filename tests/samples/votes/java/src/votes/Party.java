package votes;

public class Party {
    int rows;
    private final int[][] counts = new int[16][3];

    void add(String[] cells) {
        rows++;
        for (int bill = 0; bill < 16; bill++) {
            counts[bill]["yn?".indexOf(cells[bill + 1])]++;
        }
    }

    double score(String[] votes, int total) {
        double score = (double) rows / total;
        for (int bill = 0; bill < 16; bill++) {
            if (!votes[bill].equals("?")) {
                int count = counts[bill]["yn".indexOf(votes[bill])];
                score *= count == 0 ? 1.0 / total : (double) count / rows;
            }
        }
        return score;
    }
}
