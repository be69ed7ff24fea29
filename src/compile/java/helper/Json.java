package mutmake.javac;

import java.util.Collection;
import java.util.StringJoiner;

/** A JSON object that is being written. The JDK has no writer of its own. */
final class Json {
    private final StringJoiner fields = new StringJoiner(",", "{", "}");

    /** A null value is left out. */
    Json with(String name, Object value) {
        if (value != null) {
            fields.add("\"" + name + "\":" + textOf(value));
        }
        return this;
    }

    @Override
    public String toString() {
        return fields.toString();
    }

    private static String textOf(Object value) {
        if (value instanceof Json || value instanceof Integer || value instanceof Boolean) {
            return value.toString();
        }
        if (value instanceof Collection) {
            StringJoiner items = new StringJoiner(",", "[", "]");
            ((Collection<?>) value).forEach(item -> items.add(textOf(item)));
            return items.toString();
        }
        StringBuilder quoted = new StringBuilder("\"");
        for (char letter : value.toString().toCharArray()) {
            boolean isSpecial = letter < ' ' || letter == '"' || letter == '\\';
            quoted.append(isSpecial ? String.format("\\u%04x", (int) letter) : String.valueOf(letter));
        }
        return quoted.append('"').toString();
    }
}
