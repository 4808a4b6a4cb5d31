// The Java end of the conversation with class_judge.cpp, which describes the messages.
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Set;

final class Judge {
  private final Corpus corpus;
  private final Process process;
  private final DataInputStream input;
  private final DataOutputStream output;

  Judge(String program, Corpus corpus) throws IOException {
    this.corpus = corpus;
    process = new ProcessBuilder(program).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    input = new DataInputStream(process.getInputStream());
    output = new DataOutputStream(process.getOutputStream());
  }

  Verdict judgeInIsolation(byte[] bytes) throws IOException {
    return toVerdict(ask('i', bytes));
  }

  Verdict judgeInItsPackage(byte[] bytes) throws IOException {
    return toVerdict(ask('p', bytes));
  }

  List<String> nullPointerMessages(byte[] bytes) throws IOException {
    return new String(ask('n', bytes), UTF_8).lines().toList();
  }

  byte[] withoutSubroutines(byte[] bytes) throws IOException {
    return ask('s', bytes);
  }

  /** False if the judge ends badly, as it does when a sanitizer has found a leak. */
  boolean dismiss() throws IOException, InterruptedException {
    output.close();
    return process.waitFor() == 0;
  }

  private static Verdict toVerdict(byte[] answer) {
    String[] lines = new String(answer, UTF_8).split("\n", 4);
    Set<String> loaded = lines[2].isEmpty() ? Set.of() : Set.of(lines[2].split(";"));
    return new Verdict(lines[0], lines[1].substring(lines[1].lastIndexOf('/') + 1), loaded, lines[3]);
  }

  private byte[] ask(char letter, byte[] request) throws IOException {
    send(letter, request);
    while (true) {
      boolean isAnswer = input.readByte() == '=';
      byte[] body = input.readNBytes(input.readInt());
      if (isAnswer) return body;
      send('=', corpus.bytesOf(new String(body, UTF_8)));
    }
  }

  private void send(char letter, byte[] body) throws IOException {
    output.writeByte(letter);
    output.writeInt(body.length);
    output.write(body);
    output.flush();
  }
}
