package mutmake.javac;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.LiteralTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.Trees;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import javax.lang.model.element.Element;
import javax.lang.model.element.PackageElement;
import javax.lang.model.element.TypeElement;
import javax.lang.model.element.TypeParameterElement;

/** Writes javac's trees as flat lists of nodes, parents first. syntax/java/exported.rs has the other side. */
final class Exporter {
    private static final Pattern OF_A_TYPE = Pattern.compile("\\w+_TYPE|\\w+_WILDCARD|TYPE_PARAMETER");
    /** Nothing inside these is mutated. */
    private static final Pattern OPAQUE = Pattern.compile("TYPE|MODIFIERS|\\w*ANNOTATION|IMPORT|PACKAGE");

    private final Trees trees;
    private final Symbols symbols;
    private final List<Json> files = new ArrayList<>();

    Exporter(JavacTask task) {
        trees = Trees.instance(task);
        symbols = new Symbols(task);
    }

    /** Of a file that is not wanted, only the classes are noted. */
    void add(CompilationUnitTree unit, Source source, boolean isWanted) {
        List<Json> nodes = new ArrayList<>();
        new TreePathScanner<Void, Integer>() {
            @Override
            public Void scan(Tree tree, Integer parent) {
                if (tree == null) {
                    return null;
                }
                TreePath path = new TreePath(getCurrentPath(), tree);
                long start = trees.getSourcePositions().getStartPosition(unit, tree);
                long end = trees.getSourcePositions().getEndPosition(unit, tree);
                // javac makes some nodes up, such as an enum constant's `new`, whose arguments are written.
                if (start < 0 || end <= start) {
                    return tree.getKind() == Tree.Kind.NEW_CLASS || tree.getKind() == Tree.Kind.EXPRESSION_STATEMENT
                        || "YIELD".equals(tree.getKind().name()) ? super.scan(tree, parent) : null;
                }
                Element element = trees.getElement(path);
                Object value = tree instanceof LiteralTree ? ((LiteralTree) tree).getValue() : null;
                String kind = kindOf(tree, element);
                if (tree instanceof ClassTree) {
                    symbols.addOwn((TypeElement) element);
                }
                nodes.add(new Json()
                    .with("kind", kind)
                    .with("parent", parent)
                    .with("start", source.offset(start))
                    .with("end", source.offset(end))
                    .with("type", symbols.numberOf(trees.getTypeMirror(path)))
                    .with("symbol", symbols.numberOf(element))
                    .with("value", Symbols.valueOf(value)));
                return OPAQUE.matcher(kind).matches() ? null : super.scan(tree, nodes.size() - 1);
            }
        }.scan(new TreePath(unit), null);
        if (isWanted) {
            files.add(new Json().with("path", source.getName()).with("nodes", nodes));
        }
    }

    String toJson() {
        return symbols.addTo(new Json().with("files", files)).toString();
    }

    private static String kindOf(Tree tree, Element element) {
        if (tree instanceof ClassTree) {
            return "CLASS";
        }
        boolean isName = tree.getKind() == Tree.Kind.IDENTIFIER || tree.getKind() == Tree.Kind.MEMBER_SELECT;
        boolean namesAType = element instanceof TypeElement || element instanceof PackageElement
            || element instanceof TypeParameterElement;
        String own = tree.getKind().name();
        return isName && namesAType || OF_A_TYPE.matcher(own).matches() ? "TYPE" : own;
    }
}
