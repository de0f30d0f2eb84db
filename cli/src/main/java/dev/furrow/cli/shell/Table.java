package dev.furrow.cli.shell;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Rows in aligned columns. */
public final class Table {
    private static final int GAP = 2;

    private final List<String[]> rows = new ArrayList<>();
    private final int[] widths;

    public Table(String... heads) {
        widths = new int[heads.length];
        row((Object[]) heads);
    }

    public void row(Object... cells) {
        String[] row = Arrays.stream(cells).map(String::valueOf).toArray(String[]::new);
        Arrays.setAll(widths, column -> Math.max(widths[column], row[column].length()));
        rows.add(row);
    }

    /** Prints the table, or tells the user {@code whenEmpty} if it has only its heads. */
    public void print(String whenEmpty) {
        if (rows.size() == 1) {
            Terminal.note(whenEmpty);
        } else {
            print();
        }
    }

    public void print() {
        Terminal.print(String.join("\n", rows.stream().map(this::line).toList()));
    }

    private String line(String[] row) {
        StringBuilder line = new StringBuilder();
        for (int column = 0; column < row.length; column++) {
            line.append(row[column]).append(" ".repeat(widths[column] - row[column].length() + GAP));
        }
        return line.toString().stripTrailing();
    }
}
