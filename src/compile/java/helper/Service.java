package mutmake.javac;

import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.util.JavacTask;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.StringWriter;
import java.net.URI;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;
import mutmake.Frames;

/** Runs javac in memory, once or for many requests. compile/java/javac.rs has the other side. */
public final class Service {
    private static final long STACK_BYTES = 256L << 20;

    private final JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    /** By flags and class path. Opening jars takes longer than compiling a file. */
    private final Map<String, StandardJavaFileManager> libraries = new HashMap<>();

    private Service() {
    }

    /** The arguments are the files of a request and of its answer. Without any, it serves a warden. */
    public static void main(String[] arguments) {
        new Thread(null, () -> {
            try {
                Service service = new Service();
                while (arguments.length == 0) {
                    service.serve(Frames.nextRequest().arguments);
                    Frames.reply(0, false);
                }
                service.serve(arguments);
            } catch (Throwable cause) {
                cause.printStackTrace();
                System.exit(1);
            }
        }, "javac", STACK_BYTES).start();
    }

    private void serve(String[] files) throws IOException {
        try (DataInputStream in = new DataInputStream(new BufferedInputStream(new FileInputStream(files[0])));
            DataOutputStream out = new DataOutputStream(new BufferedOutputStream(new FileOutputStream(files[1])))) {
            Iterator<byte[]> request = Frames.read(in).iterator();
            try {
                Frames.write(out, answer(request));
            } catch (IllegalArgumentException badFlag) {
                Frames.write(out, Collections.singletonList(Frames.bytes(String.valueOf(badFlag.getMessage()))));
            }
        }
    }

    /** The errors, and if there are none, the trees or the class files. */
    private List<byte[]> answer(Iterator<byte[]> request) throws IOException {
        List<String> exported = Frames.words(request.next());
        List<String> flags = Frames.words(request.next());
        List<String> classPath = Frames.words(request.next());
        int encoding = flags.lastIndexOf("-encoding") + 1;
        Charset charset = 0 < encoding && encoding < flags.size() ? Charset.forName(flags.get(encoding)) : null;
        Map<URI, Source> sources = new LinkedHashMap<>();
        for (String name : Frames.words(request.next())) {
            Source source = new Source(name, request.next(), charset == null ? StandardCharsets.UTF_8 : charset);
            sources.put(source.toUri(), source);
        }
        MemoryFiles files = new MemoryFiles(librariesOf(flags, classPath));
        while (request.hasNext()) {
            files.offer(Frames.text(request.next()), request.next());
        }

        DiagnosticCollector<JavaFileObject> said = new DiagnosticCollector<>();
        JavacTask task = (JavacTask) compiler.getTask(new StringWriter(), files, said, flags, null, sources.values());
        Iterable<? extends CompilationUnitTree> units = exported.isEmpty() ? null : task.parse();
        try {
            if (units == null) {
                task.call();
            } else if (errors(said).isEmpty()) {
                task.analyze();
            }
        } catch (RuntimeException gaveUp) {
            // As it does after it has reported a damaged jar.
            if (errors(said).isEmpty()) {
                throw gaveUp;
            }
        }
        List<byte[]> answer = new ArrayList<>();
        answer.add(Frames.bytes(errors(said)));
        if (answer.get(0).length == 0 && units != null) {
            Exporter exporter = new Exporter(task);
            for (CompilationUnitTree unit : units) {
                Source source = sources.get(unit.getSourceFile().toUri());
                exporter.add(unit, source, exported.contains(source.getName()));
            }
            answer.add(Frames.bytes(exporter.toJson()));
        } else if (answer.get(0).length == 0) {
            answer.addAll(files.written());
        }
        return answer;
    }

    private StandardJavaFileManager librariesOf(List<String> flags, List<String> classPath) throws IOException {
        String key = flags + "\0" + classPath;
        if (!libraries.containsKey(key)) {
            StandardJavaFileManager files = compiler.getStandardFileManager(null, Locale.ROOT, null);
            List<File> entries = new ArrayList<>();
            classPath.forEach(entry -> entries.add(new File(entry)));
            files.setLocation(StandardLocation.CLASS_PATH, entries);
            // Or javac would compile sources that it finds on the class path.
            files.setLocation(StandardLocation.SOURCE_PATH, Collections.emptyList());
            libraries.put(key, files);
        }
        return libraries.get(key);
    }

    private static String errors(DiagnosticCollector<JavaFileObject> said) {
        StringBuilder errors = new StringBuilder();
        for (Diagnostic<? extends JavaFileObject> diagnostic : said.getDiagnostics()) {
            if (diagnostic.getKind() == Diagnostic.Kind.ERROR) {
                errors.append(diagnostic).append('\n');
            }
        }
        return errors.toString();
    }
}
