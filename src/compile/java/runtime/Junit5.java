package mutmake;

import java.lang.reflect.AnnotatedElement;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.engine.JupiterTestEngine;
import org.junit.platform.commons.support.AnnotationSupport;
import org.junit.platform.engine.DiscoverySelector;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.UniqueId;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.LauncherDiscoveryRequest;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherConfig;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** JUnit 5's Jupiter. A selector is a unique id. */
final class Junit5 implements Cases.Framework {
    private static final Launcher LAUNCHER = LauncherFactory.create(LauncherConfig.builder()
        .enableTestEngineAutoRegistration(false)
        .enableTestExecutionListenerAutoRegistration(false)
        .addTestEngines(new JupiterTestEngine())
        .build());

    @Override
    public void list(List<Class<?>> classes, boolean expands, BiConsumer<String, String> found) {
        List<DiscoverySelector> selectors = new ArrayList<>();
        classes.forEach(own -> selectors.add(DiscoverySelectors.selectClass(own)));
        TestPlan plan = LAUNCHER.discover(request(selectors));
        List<TestIdentifier> methods = new ArrayList<>();
        plan.getRoots().forEach(root -> findMethods(plan, root, methods));
        Set<String> taken = new HashSet<>();
        for (TestIdentifier method : methods) {
            // Only running a parameterised test shows its invocations.
            Listener listener = new Listener();
            if (expands && !method.isTest()) {
                execute(method.getUniqueId(), listener);
            }
            boolean isWhole = listener.tests.isEmpty() && (!listener.wasSkipped || method.isTest());
            if (isWhole) {
                listener.tests.add(method.getUniqueId());
            }
            boolean isOverload = !taken.add(nameOf(method.getUniqueId(), false));
            listener.tests.forEach(id -> found.accept(nameOf(id, isOverload), id));
        }
    }

    @Override
    public void run(String selector, List<Throwable> failures) {
        Listener listener = new Listener();
        execute(selector, listener);
        failures.addAll(listener.failures);
    }

    private static void execute(String id, Listener listener) {
        List<DiscoverySelector> selectors = new ArrayList<>();
        selectors.add(DiscoverySelectors.selectUniqueId(id));
        LAUNCHER.execute(request(selectors), listener);
    }

    private static LauncherDiscoveryRequest request(List<DiscoverySelector> selectors) {
        return LauncherDiscoveryRequestBuilder.request()
            .selectors(selectors)
            .configurationParameter("junit.jupiter.execution.parallel.enabled", "false")
            .build();
    }

    private static void findMethods(TestPlan plan, TestIdentifier node, List<TestIdentifier> found) {
        Object source = node.getSource().orElse(null);
        if (source instanceof MethodSource) {
            if (!isDisabled(((MethodSource) source).getJavaMethod())) {
                found.add(node);
            }
        } else if (!(source instanceof ClassSource) || !isDisabled(((ClassSource) source).getJavaClass())) {
            plan.getChildren(node).forEach(child -> findMethods(plan, child, found));
        }
    }

    private static boolean isDisabled(AnnotatedElement element) {
        return AnnotationSupport.isAnnotated(element, Disabled.class);
    }

    /** As in {@code shop.CartTest.Empty.adds[2]}. */
    private static String nameOf(String id, boolean withParameters) {
        StringBuilder name = new StringBuilder();
        List<UniqueId.Segment> segments = UniqueId.parse(id).getSegments();
        for (UniqueId.Segment segment : segments.subList(1, segments.size())) {
            String value = segment.getValue();
            if (value.startsWith("#")) {
                name.append('[').append(value.substring(1)).append(']');
            } else {
                name.append('.').append(withParameters ? value : value.replaceFirst("\\(.*", ""));
            }
        }
        return name.substring(1);
    }

    private static final class Listener implements TestExecutionListener {
        private final List<String> tests = new ArrayList<>();
        private final List<Throwable> failures = new ArrayList<>();
        /** By a condition or an assumption. */
        private boolean wasSkipped;

        @Override
        public void executionSkipped(TestIdentifier node, String reason) {
            wasSkipped = true;
        }

        @Override
        public void executionFinished(TestIdentifier node, TestExecutionResult result) {
            if (node.isTest()) {
                tests.add(node.getUniqueId());
            }
            wasSkipped |= result.getStatus() == TestExecutionResult.Status.ABORTED;
            if (result.getStatus() == TestExecutionResult.Status.FAILED) {
                failures.add(result.getThrowable().orElseGet(AssertionError::new));
            }
        }
    }
}
