import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import javax.lang.model.element.*;
import javax.lang.model.type.TypeKind;
import javax.tools.*;

/**
 * Answers as `tools.Compiler` asks, for the source files that are its arguments. Libraries are on the CLASSPATH. Ask for
 * "names" first, which finds the source roots.
 */
public class Javac {
  static final JavaCompiler COMPILER = ToolProvider.getSystemJavaCompiler();
  static final StandardJavaFileManager FILES = COMPILER.getStandardFileManager(null, null, StandardCharsets.UTF_8);
  static final Set<String> ROOTS = new TreeSet<>();

  public static void main(String[] sources) throws IOException {
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; System.out.println()) {
      var words = List.of(line.split("\t"));
      if (words.get(0).equals("names")) names(List.of(sources));
      else errors(words.subList(1, words.size()));
    }
  }

  static JavacTask task(List<String> paths, DiagnosticListener<JavaFileObject> listener) {
    var options = new ArrayList<>(List.of("-proc:none", "-Xmaxerrs", "100000", "-XDshould-stop.ifError=FLOW"));
    options.addAll(List.of("-implicit:none", "-sourcepath", String.join(File.pathSeparator, ROOTS)));
    return (JavacTask) COMPILER.getTask(null, FILES, listener, options, null, FILES.getJavaFileObjectsFromStrings(paths));
  }

  static void errors(List<String> paths) throws IOException {
    var found = new DiagnosticCollector<JavaFileObject>();
    try {
      task(paths, found).analyze();
    } catch (IllegalStateException crash) {
      // javac can fail on code with errors. Those that it has reported stand.
    }
    for (var error : found.getDiagnostics()) {
      if (error.getKind() != Diagnostic.Kind.ERROR || error.getSource() == null) continue;
      var text = error.getSource().getCharContent(true);
      long point = error.getPosition(), line = error.getLineNumber();
      // A call that spans lines is blamed from where it starts.
      long start = error.getStartPosition();
      long before = start < 0 || start > point ? 0 : text.subSequence((int) start, (int) point).chars().filter(c -> c == '\n').count();
      String message = error.getMessage(Locale.ROOT).replaceAll("\\s+", " ");
      System.out.println(path(error.getSource()) + "\t" + (line - before) + "\t" + line + "\t" + message);
    }
  }

  static void names(List<String> paths) throws IOException {
    var task = task(paths, diagnostic -> {});
    var units = task.parse();
    task.analyze();
    var trees = Trees.instance(task);
    var declared = new LinkedHashMap<ExecutableElement, String>();
    var mentions = new LinkedHashMap<String, Element>();
    for (var unit : units) {
      String text = unit.getSourceFile().getCharContent(true).toString(), path = path(unit.getSourceFile());
      var root = Path.of(".", path).getParent();
      if (unit.getPackageName() != null) for (var part : unit.getPackageName().toString().split("\\.")) root = root.getParent();
      ROOTS.add(root.toString());
      new TreePathScanner<Void, Void>() {
        @Override
        public Void scan(Tree tree, Void unused) {
          boolean use = tree instanceof IdentifierTree || tree instanceof MemberSelectTree || tree instanceof MemberReferenceTree;
          Tree type = tree instanceof MethodTree m ? m.getReturnType() : tree instanceof VariableTree v ? v.getType() : null;
          var element = use || type != null ? trees.getElement(new TreePath(getCurrentPath(), tree)) : null;
          int end = element == null ? -1 : end(use ? tree : type);
          if (end >= 0 && element.asType().getKind() != TypeKind.ERROR) {
            String name = element.getSimpleName().toString();
            int at = Math.max(0, use ? end - name.length() : text.indexOf(name, end));
            String place = path + "\t" + unit.getLineMap().getLineNumber(at) + "\t" + (at - text.lastIndexOf('\n', at) - 1);
            mentions.put(place, element);
            if (!use && element instanceof ExecutableElement method) declared.put(method, place);
          }
          return super.scan(tree, unused);
        }

        int end(Tree tree) {
          return (int) trees.getSourcePositions().getEndPosition(unit, tree);
        }
      }.scan(new TreePath(unit), null);
    }
    mentions.forEach((place, element) -> System.out.println(place + "\t" + declared.getOrDefault(element, "elsewhere\t0\t0")));
  }

  static String path(JavaFileObject file) {
    return Path.of("").toAbsolutePath().relativize(Path.of(file.toUri()).normalize()).toString();
  }
}
