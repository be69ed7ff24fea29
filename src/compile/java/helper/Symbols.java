package mutmake.javac;

import com.sun.source.util.JavacTask;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import javax.lang.model.element.Element;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.PackageElement;
import javax.lang.model.element.TypeElement;
import javax.lang.model.element.VariableElement;
import javax.lang.model.type.ArrayType;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.type.WildcardType;
import javax.lang.model.util.Elements;
import javax.lang.model.util.Types;

/** Numbers the types, classes, methods and variables that the trees refer to, and describes them. */
final class Symbols {
    private final Elements elements;
    private final Types types;
    private final Map<Element, Integer> symbolNumbers = new HashMap<>();
    private final List<Element> symbols = new ArrayList<>();
    private final Map<String, Integer> typeNumbers = new HashMap<>();
    private final List<Json> describedTypes = new ArrayList<>();
    private final Set<TypeElement> own = new LinkedHashSet<>();
    /** The project's classes and all that they inherit from. Only their members are listed. */
    private final Set<TypeElement> detailed = new LinkedHashSet<>();

    Symbols(JavacTask task) {
        elements = task.getElements();
        types = task.getTypes();
    }

    /** A constant as text: a number, or nothing for a string. */
    static String valueOf(Object constant) {
        if (constant instanceof Character) {
            return Integer.toString((Character) constant);
        }
        if (constant instanceof Boolean) {
            return (Boolean) constant ? "1" : "0";
        }
        return constant == null ? null : constant instanceof String ? "" : constant.toString();
    }

    void addOwn(TypeElement type) {
        own.add(type);
        detailed.addAll(withSupertypes(type, new LinkedHashSet<>()));
    }

    Integer numberOf(Element element) {
        if (!(element instanceof TypeElement || element instanceof ExecutableElement
            || element instanceof VariableElement)) {
            return null;
        }
        if (symbolNumbers.putIfAbsent(element, symbols.size()) == null) {
            symbols.add(element);
        }
        return symbolNumbers.get(element);
    }

    Integer numberOf(TypeMirror type) {
        if (type == null || type.getKind() == TypeKind.PACKAGE || type.getKind() == TypeKind.EXECUTABLE
            || type.getKind() == TypeKind.NONE || type.getKind() == TypeKind.OTHER) {
            return null;
        }
        boolean isPlain = type.getKind().isPrimitive() || type.getKind() == TypeKind.VOID;
        String name = isPlain ? type.getKind().name().toLowerCase(Locale.ROOT) : type.toString();
        // A captured wildcard is named by its address.
        name = name.replaceAll("capture#\\d+ of ", "");
        TypeMirror erased = isPlain || type.getKind() == TypeKind.NULL ? type : types.erasure(type);
        String key = name + " " + erased;
        if (!typeNumbers.containsKey(key)) {
            boolean isArray = type.getKind() == TypeKind.ARRAY;
            Json described = new Json()
                .with("name", name)
                .with("class", erased.getKind() == TypeKind.DECLARED ? numberOf(types.asElement(erased)) : null)
                .with("element", isArray ? numberOf(((ArrayType) type).getComponentType()) : null);
            typeNumbers.put(key, describedTypes.size());
            describedTypes.add(described);
        }
        return typeNumbers.get(key);
    }

    Json addTo(Json all) {
        detailed.forEach(this::numberOf);
        List<Json> described = new ArrayList<>();
        while (described.size() < symbols.size()) {
            described.add(describe(symbols.get(described.size())));
        }
        return all.with("symbols", described).with("types", describedTypes);
    }

    private Json describe(Element element) {
        Json json = new Json()
            .with("kind", element.getKind())
            .with("name", element.getSimpleName())
            .with("modifiers", element.getModifiers())
            .with("owner", numberOf(element.getEnclosingElement()));
        if (element instanceof TypeElement) {
            TypeElement type = (TypeElement) element;
            return json
                .with("key", elements.getBinaryName(type))
                .with("qualified", isLocal(type) ? "" : type.getQualifiedName())
                .with("is_own", own.contains(type))
                .with("is_generic", !type.getTypeParameters().isEmpty())
                .with("bases", numbersOf(supertypesOf(type)))
                .with("members", detailed.contains(type) ? numbersOf(membersOf(type)) : null);
        }
        if (element instanceof VariableElement) {
            return json
                .with("type", numberOf(element.asType()))
                .with("is_generic", hasVariable(element.asType()))
                .with("value", valueOf(((VariableElement) element).getConstantValue()));
        }
        ExecutableElement method = (ExecutableElement) element;
        List<Integer> parameters = new ArrayList<>();
        List<TypeMirror> erased = new ArrayList<>();
        for (VariableElement parameter : method.getParameters()) {
            parameters.add(numberOf(parameter.asType()));
            erased.add(types.erasure(parameter.asType()));
        }
        return json
            .with("key", method.getSimpleName() + erased.toString())
            .with("type", numberOf(method.getReturnType()))
            .with("parameters", parameters)
            .with("is_generic", method.isVarArgs() || !method.getTypeParameters().isEmpty())
            .with("throws", !method.getThrownTypes().isEmpty())
            .with("overrides", numberOf(overriddenBy(method)));
    }

    private static boolean isLocal(Element type) {
        Element outer = type.getEnclosingElement();
        return type.getSimpleName().length() == 0
            || (outer instanceof TypeElement ? isLocal(outer) : !(outer instanceof PackageElement));
    }

    private static boolean hasVariable(TypeMirror type) {
        switch (type == null ? TypeKind.NONE : type.getKind()) {
            case ARRAY:
                return hasVariable(((ArrayType) type).getComponentType());
            case DECLARED:
                return ((DeclaredType) type).getTypeArguments().stream().anyMatch(Symbols::hasVariable);
            case WILDCARD:
                return hasVariable(((WildcardType) type).getExtendsBound())
                    || hasVariable(((WildcardType) type).getSuperBound());
            case TYPEVAR:
                return true;
            default:
                return false;
        }
    }

    private List<Integer> numbersOf(List<? extends Element> some) {
        return some.stream().map(this::numberOf).collect(Collectors.toList());
    }

    private List<Element> membersOf(TypeElement type) {
        List<Element> members = new ArrayList<>(type.getEnclosedElements());
        members.removeIf(member -> !own.contains(type) && member.getModifiers().contains(Modifier.PRIVATE));
        members.removeIf(member -> numberOf(member) == null || member.getSimpleName().length() == 0);
        return members;
    }

    /** The superclass first. */
    private List<TypeElement> supertypesOf(TypeElement type) {
        List<TypeMirror> direct = new ArrayList<>(type.getInterfaces());
        direct.add(0, type.getSuperclass());
        direct.removeIf(it -> it.getKind() != TypeKind.DECLARED);
        return direct.stream().map(it -> (TypeElement) types.asElement(it)).collect(Collectors.toList());
    }

    private Set<TypeElement> withSupertypes(TypeElement type, Set<TypeElement> found) {
        if (found.add(type)) {
            supertypesOf(type).forEach(above -> withSupertypes(above, found));
        }
        return found;
    }

    private Element overriddenBy(ExecutableElement method) {
        if (!own.contains(method.getEnclosingElement())) {
            return null;
        }
        TypeElement owner = (TypeElement) method.getEnclosingElement();
        for (TypeElement above : withSupertypes(owner, new LinkedHashSet<>())) {
            for (Element other : above.getEnclosedElements()) {
                if (other.getKind() == ElementKind.METHOD && other.getSimpleName().equals(method.getSimpleName())
                    && elements.overrides(method, (ExecutableElement) other, owner)) {
                    return other;
                }
            }
        }
        return null;
    }
}
