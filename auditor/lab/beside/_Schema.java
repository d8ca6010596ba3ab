package _auditor;

import java.io.*;
import java.lang.management.*;
import java.lang.reflect.*;
import java.nio.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import javax.tools.*;

/**
 * One JVM that compiles the schemas of a Java program and runs them, each run with classes that are loaded anew.
 *
 * <p>A request is one line of fields that end with a zero byte. The answer is a line with the exit code and the CPU
 * seconds. All else goes through the files of the run's own folder, as for a C program.
 */
public final class _Schema {
    private static final int TIMED_OUT = -27, MOST_OUTPUT = 4 << 20;
    private static final PrintStream ANSWERS = System.out;
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static int[] visits, chosen;
    private static long visitsLeft;
    private static volatile boolean stopped;
    private static volatile int exitCode;
    private static volatile long nanoseconds;
    private static JavaCompiler compiler;
    private static StandardJavaFileManager files;

    /** Unwinds a run that is over. A program that catches it meets it again at its next unit. */
    private static final class Stop extends Error {
        Stop() { super(null, null, false, false); }
    }

    public static int on(int unit) { return chosen[unit]; }

    public static int at(int unit) {
        if (stopped || --visitsLeft < 0) exit(TIMED_OUT);
        visits[unit]++;
        return chosen[unit];
    }

    /** Stands in for System.exit. */
    public static void exit(int code) {
        if (!stopped) exitCode = code;
        stopped = true;
        throw new Stop();
    }

    public static void main(String[] none) throws Exception {
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = requests.readLine()) != null; ) {
            List<String> fields = new ArrayList<>();
            for (String field : line.split("\0", -1)) fields.add(field.replace('\1', '\n'));
            fields.remove(fields.size() - 1);
            Path own = Paths.get(fields.get(1));
            List<String> rest = fields.subList(2, fields.size());
            boolean isClean = fields.get(0).equals("compile") ? compile(own, rest) : run(own, rest);
            ANSWERS.println(exitCode + " " + nanoseconds / 1e9 + " " + isClean);
            ANSWERS.flush();
        }
        Runtime.getRuntime().halt(0);
    }

    /** Takes the folder for the classes, then the sources. Each error is written as its offset and its file. */
    private static boolean compile(Path own, List<String> given) throws IOException {
        long started = THREADS.getCurrentThreadCpuTime();
        if (compiler == null) {
            compiler = ToolProvider.getSystemJavaCompiler();
            files = compiler.getStandardFileManager(null, Locale.ROOT, StandardCharsets.UTF_8);
        }
        List<String> options = Arrays.asList(
            "-d", given.get(0), "-proc:none", "-nowarn", "-Xmaxerrs", "100000", "-XDstringConcat=inline",
            "-XDshould-stop.ifError=FLOW", "-cp", System.getProperty("java.class.path"));
        DiagnosticCollector<JavaFileObject> said = new DiagnosticCollector<>();
        Iterable<? extends JavaFileObject> sources = files.getJavaFileObjectsFromStrings(given.subList(1, given.size()));
        exitCode = compiler.getTask(new StringWriter(), files, said, options, null, sources).call() ? 0 : 1;
        files.flush();
        StringBuilder errors = new StringBuilder();
        for (Diagnostic<? extends JavaFileObject> each : said.getDiagnostics()) {
            if (each.getKind() == Diagnostic.Kind.ERROR && each.getSource() != null) {
                errors.append(each.getPosition()).append(' ').append(each.getSource().getName()).append('\n');
            }
        }
        Files.write(own.resolve("stderr"), errors.toString().getBytes(StandardCharsets.UTF_8));
        nanoseconds = THREADS.getCurrentThreadCpuTime() - started;
        return true;
    }

    /** Takes the order, the folder of the classes, the main class and its arguments. False if a thread is left. */
    private static boolean run(Path own, List<String> given) throws Exception {
        long[] order = Arrays.stream(given.get(0).split(" ")).mapToLong(Long::parseLong).toArray();
        visits = new int[(int) order[0] + 1];
        chosen = new int[visits.length];
        for (int index = 4; index < order.length; index += 2) chosen[(int) order[index]] = (int) order[index + 1];
        visitsLeft = order[1];
        stopped = false;
        exitCode = 0;
        nanoseconds = 0;
        ThreadGroup group = new ThreadGroup("main");
        try (InputStream in = new BufferedInputStream(new FileInputStream(own.resolve("stdin").toFile()));
                PrintStream out = stream(own.resolve("stdout"));
                PrintStream err = stream(own.resolve("stderr"))) {
            System.setIn(in);
            System.setOut(out);
            System.setErr(err);
            Thread thread = new Thread(group, () -> start(given, err), "main");
            thread.start();
            await(thread, order[2] * 1_000_000, System.nanoTime() + order[3] * 1_000_000_000);
        }
        ByteBuffer counts = ByteBuffer.allocate(4 * visits.length).order(ByteOrder.nativeOrder());
        counts.asIntBuffer().put(visits);
        Files.write(own.resolve("visits"), counts.array());
        return group.activeCount() == 0;
    }

    /** A run that is over its limit stops at its next unit. If it comes to none, the JVM has to go. */
    private static void await(Thread thread, long cpuLimit, long deadline) throws InterruptedException {
        for (thread.join(20); thread.isAlive(); thread.join(20)) {
            long used = THREADS.getThreadCpuTime(thread.getId());
            nanoseconds = Math.max(nanoseconds, used);
            if (used > cpuLimit || System.nanoTime() > deadline) {
                exitCode = TIMED_OUT;
                stopped = true;
                thread.join(200);
                return;
            }
        }
    }

    private static void start(List<String> given, PrintStream err) {
        try {
            Method main = new Loader(given.get(1)).loadClass(given.get(2)).getMethod("main", String[].class);
            main.setAccessible(true);
            main.invoke(null, (Object) given.subList(3, given.size()).toArray(new String[0]));
        } catch (Throwable thrown) {
            if (!stopped) {
                exitCode = 1;
                err.print("Exception in thread \"main\" ");
                (thrown instanceof InvocationTargetException ? thrown.getCause() : thrown).printStackTrace(err);
            }
        } finally {
            nanoseconds = THREADS.getCurrentThreadCpuTime();
        }
    }

    private static PrintStream stream(Path path) throws IOException {
        OutputStream limited = new BufferedOutputStream(new FileOutputStream(path.toFile())) {
            private long written;

            @Override public void write(byte[] bytes, int start, int length) throws IOException {
                if ((written += length) > MOST_OUTPUT) exit(TIMED_OUT);
                if (!stopped) super.write(bytes, start, length);
            }
        };
        return new PrintStream(limited, false, "UTF-8");
    }

    /** The program's classes come first, which spares a failed search among the JDK's for each of them. */
    private static final class Loader extends ClassLoader {
        private final String folder;

        Loader(String folder) { this.folder = folder; }

        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            File file = new File(folder, name.replace('.', '/') + ".class");
            Class<?> known = findLoadedClass(name);
            if (known != null) return known;
            if (name.startsWith("java.") || !file.isFile()) return super.loadClass(name, resolve);
            try {
                byte[] bytes = Files.readAllBytes(file.toPath());
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException error) {
                throw new ClassNotFoundException(name, error);
            }
        }
    }
}
