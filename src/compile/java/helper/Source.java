package mutmake.javac;

import java.net.URI;
import java.net.URISyntaxException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import javax.tools.SimpleJavaFileObject;

/** A source file as it was saved. javac counts its characters, and mutmake its bytes. */
final class Source extends SimpleJavaFileObject {
    private static final char BYTE_ORDER_MARK = 0xfeff;

    private final String name;
    private final byte[] bytes;
    private final Charset charset;
    private int[] offsets;

    Source(String name, byte[] bytes, Charset charset) {
        super(uriOf(name), Kind.SOURCE);
        this.name = name;
        this.bytes = bytes;
        this.charset = charset;
    }

    static URI uriOf(String name) {
        try {
            return new URI("memory", null, "/" + name, null);
        } catch (URISyntaxException cause) {
            throw new IllegalArgumentException(cause);
        }
    }

    @Override
    public String getName() {
        return name;
    }

    @Override
    public CharSequence getCharContent(boolean ignoresErrors) {
        return decode(null);
    }

    /** In bytes, of a position in characters. */
    int offset(long position) {
        if (offsets == null) {
            offsets = new int[bytes.length + 2];
            decode(offsets);
        }
        return offsets[(int) position];
    }

    /** A byte that the charset lacks is taken as Latin-1. Fills in where each character starts, if asked. */
    private String decode(int[] starts) {
        CharsetDecoder decoder = charset.newDecoder();
        ByteBuffer in = ByteBuffer.wrap(bytes);
        CharBuffer out = CharBuffer.allocate(bytes.length + 2);
        int room = 1;
        while (in.hasRemaining()) {
            int before = out.position();
            out.limit(starts == null ? out.capacity() : before + room);
            boolean isOverflow = decoder.decode(in, out, true).isOverflow();
            if (!isOverflow && in.hasRemaining() && out.hasRemaining()) {
                out.put((char) (in.get() & 0xff));
            }
            // A pair of surrogates comes at once.
            room = out.position() == before ? 2 : 1;
            if (starts != null) {
                starts[out.position()] = in.position();
            }
        }
        out.flip();
        return out.toString().replaceFirst("^" + BYTE_ORDER_MARK, " ");
    }
}
