// What became of a class file: how far it got, and with which error.
import java.util.Set;

record Verdict(String phase, String error, Set<String> loadedClasses, String message) {
  static final String OK = "ok";

  boolean isAccepted() {
    return error.equals(OK);
  }

  @Override
  public String toString() {
    return phase + ": " + error + " " + message.lines().limit(6).toList();
  }
}
