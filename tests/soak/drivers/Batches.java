import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.stream.IntStream;

/**
 * Batches THREADS PAUSE TASKS: does bursts of TASKS, PAUSE ms apart, and prints a line for each. With 0
 * threads, the JVM sizes the pool.
 */
public class Batches {
  public static void main(String[] arguments) throws InterruptedException {
    int threads = Integer.parseInt(arguments[0]), pause = Integer.parseInt(arguments[1]);
    ExecutorService pool = threads > 0 ? Executors.newFixedThreadPool(threads) : new ForkJoinPool();
    Callable<Double> task = () -> IntStream.range(0, 100_000).mapToDouble(Math::sqrt).sum();
    int tasks = Integer.parseInt(arguments[2]);
    while (true) {
      pool.invokeAll(Collections.nCopies(tasks, task));
      System.out.println(".");
      Thread.sleep(pause);
    }
  }
}
