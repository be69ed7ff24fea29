package mutmake.javac;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import mutmake.Frames;

/** Puts class files from memory before the class path, and keeps those that javac writes. */
final class MemoryFiles extends ForwardingJavaFileManager<StandardJavaFileManager> {
    private final List<ClassFile> offered = new ArrayList<>();
    private final List<ClassFile> written = new ArrayList<>();

    MemoryFiles(StandardJavaFileManager libraries) {
        super(libraries);
    }

    /** The name has slashes, and no extension. */
    void offer(String name, byte[] bytes) {
        offered.add(new ClassFile(name, "", bytes));
    }

    /** Each class's name, its source's and its bytes. */
    List<byte[]> written() {
        List<byte[]> frames = new ArrayList<>();
        for (ClassFile file : written) {
            frames.add(Frames.bytes(file.name));
            frames.add(Frames.bytes(file.source));
            frames.add(file.bytes);
        }
        return frames;
    }

    @Override
    public Iterable<JavaFileObject> list(Location location, String pack, Set<JavaFileObject.Kind> kinds, boolean deep)
        throws IOException {
        List<JavaFileObject> found = new ArrayList<>();
        if (location == StandardLocation.CLASS_PATH && kinds.contains(JavaFileObject.Kind.CLASS)) {
            String folder = pack.isEmpty() ? "" : pack.replace('.', '/') + "/";
            for (ClassFile file : offered) {
                if (file.name.startsWith(folder) && (deep || file.name.indexOf('/', folder.length()) < 0)) {
                    found.add(file);
                }
            }
        }
        super.list(location, pack, kinds, deep).forEach(found::add);
        return found;
    }

    @Override
    public String inferBinaryName(Location location, JavaFileObject file) {
        if (file instanceof ClassFile) {
            return ((ClassFile) file).name.replace('/', '.');
        }
        return super.inferBinaryName(location, file);
    }

    @Override
    public boolean isSameFile(FileObject one, FileObject other) {
        return one.toUri().equals(other.toUri());
    }

    @Override
    public JavaFileObject getJavaFileForOutput(Location place, String name, JavaFileObject.Kind kind, FileObject from) {
        ClassFile file = new ClassFile(name.replace('.', '/'), from == null ? "" : from.getName(), null);
        written.add(file);
        return file;
    }

    private static final class ClassFile extends SimpleJavaFileObject {
        private final String name;
        private final String source;
        private byte[] bytes;

        ClassFile(String name, String source, byte[] bytes) {
            super(Source.uriOf(name + Kind.CLASS.extension), Kind.CLASS);
            this.name = name;
            this.source = source;
            this.bytes = bytes;
        }

        @Override
        public InputStream openInputStream() {
            return new ByteArrayInputStream(bytes);
        }

        @Override
        public OutputStream openOutputStream() {
            return new ByteArrayOutputStream() {
                @Override
                public void close() {
                    bytes = toByteArray();
                }
            };
        }
    }
}
