package mutmake;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** Lists of byte strings, in which mutmake and a JVM talk. sandbox/frames.rs has the other side. */
public final class Frames {
    private Frames() {
    }

    public static List<byte[]> read(DataInputStream in) throws IOException {
        List<byte[]> frames = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            byte[] frame = new byte[in.readInt()];
            in.readFully(frame);
            frames.add(frame);
        }
        return frames;
    }

    public static void write(DataOutputStream out, List<byte[]> frames) throws IOException {
        out.writeInt(frames.size());
        for (byte[] frame : frames) {
            out.writeInt(frame.length);
            out.write(frame);
        }
    }

    public static String text(byte[] frame) {
        return new String(frame, StandardCharsets.UTF_8);
    }

    public static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    /** The words of a frame in which a NUL ends each. */
    public static List<String> words(byte[] frame) {
        List<String> words = new ArrayList<>();
        String text = text(frame);
        for (int start = 0; start < text.length(); start = text.indexOf('\0', start) + 1) {
            words.add(text.substring(start, text.indexOf('\0', start)));
        }
        return words;
    }

    /** Waits for the warden to ask for a run. A warm JVM has their socket as its standard input. */
    public static Request nextRequest() throws IOException {
        return new Request(read(new DataInputStream(new FileInputStream(FileDescriptor.in))));
    }

    /** Says how a run has ended, and whether this JVM is unfit for another. */
    public static void reply(int status, boolean isSpent) throws IOException {
        ByteBuffer reply = ByteBuffer.allocate(2 * Integer.BYTES).order(ByteOrder.nativeOrder());
        reply.putInt((status & 0xff) << Byte.SIZE).putInt(isSpent ? 1 : 0);
        new FileOutputStream(FileDescriptor.in).write(reply.array());
    }

    /** One run of a warm JVM. */
    public static final class Request {
        public final String[] arguments;
        final String input;
        final long noise;
        /** The path and the digest of each file of the run's program, in turns. */
        final List<String> files;

        Request(List<byte[]> frames) {
            arguments = words(frames.get(0)).toArray(new String[0]);
            input = text(frames.get(1));
            noise = Long.parseLong(text(frames.get(2)));
            files = words(frames.get(3));
        }
    }
}
