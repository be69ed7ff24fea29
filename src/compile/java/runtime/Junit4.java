package mutmake;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import junit.framework.TestCase;
import org.junit.Ignore;
import org.junit.Test;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.RunWith;
import org.junit.runner.Runner;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.manipulation.NoTestsRemainException;
import org.junit.runner.notification.Failure;

/** JUnit 4, and 3 through it. A selector has a class, a method and a position, since a mutant may change a title. */
final class Junit4 implements Cases.Framework {
    @Override
    public void list(List<Class<?>> classes, boolean expands, BiConsumer<String, String> found) {
        List<String> names = new ArrayList<>();
        classes.forEach(own -> names.add(own.getName()));
        for (Class<?> own : classes) {
            if (!hasTests(own)) {
                continue;
            }
            Map<String, Integer> seen = new HashMap<>();
            for (Description leaf : leaves(Request.aClass(own).getRunner().getDescription(), new ArrayList<>())) {
                String method = methodOf(leaf);
                int position = seen.merge(method, 1, Integer::sum) - 1;
                // A suite of classes repeats their cases.
                boolean isRepeated = !leaf.getClassName().equals(own.getName()) && names.contains(leaf.getClassName());
                if (!isRepeated && leaf.getAnnotation(Ignore.class) == null) {
                    boolean isPlain = position == 0 && method.equals(leaf.getMethodName());
                    String name = own.getName() + "." + method + (isPlain ? "" : "[" + position + "]");
                    found.accept(name, own.getName() + "#" + position + "#" + method);
                }
            }
        }
    }

    @Override
    public void run(String selector, List<Throwable> failures) throws ClassNotFoundException, NoTestsRemainException {
        String[] parts = selector.split("#", 3);
        Runner runner = Request.aClass(Cases.load(parts[0])).getRunner();
        int position = Integer.parseInt(parts[1]);
        for (Description leaf : leaves(runner.getDescription(), new ArrayList<>())) {
            // JUnit has a case of this name where the parameters could not be made.
            boolean isAnError = "initializationError".equals(leaf.getMethodName());
            if (isAnError || methodOf(leaf).equals(parts[2]) && position-- == 0) {
                Filter.matchMethodDescription(leaf).apply(runner);
                for (Failure failure : new JUnitCore().run(runner).getFailures()) {
                    failures.add(failure.getException());
                }
                return;
            }
        }
    }

    private static boolean hasTests(Class<?> own) {
        if (Modifier.isAbstract(own.getModifiers()) || own.isAnnotationPresent(Ignore.class)) {
            return false;
        }
        boolean hasTests = own.isAnnotationPresent(RunWith.class) || TestCase.class.isAssignableFrom(own);
        for (Method method : own.getMethods()) {
            hasTests |= method.isAnnotationPresent(Test.class);
        }
        return hasTests;
    }

    private static List<Description> leaves(Description description, List<Description> found) {
        if (description.isTest() && description.getMethodName() != null) {
            found.add(description);
        }
        for (Description child : description.getChildren()) {
            leaves(child, found);
        }
        return found;
    }

    private static String methodOf(Description leaf) {
        String name = leaf.getMethodName();
        int end = 0;
        while (end < name.length() && Character.isJavaIdentifierPart(name.charAt(end))) {
            end++;
        }
        return name.substring(0, end);
    }
}
