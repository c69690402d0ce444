import java.lang.reflect.Field;
import java.net.InetAddress;
import java.util.Arrays;

/**
 * Runs a main class so that a server which asks for every interface gets loopback.
 *
 * <p>Beam's Java servers ignore the host that they are given, and run any code that they are sent.
 */
public class OnLoopback {
  public static void main(String[] arguments) throws Exception {
    Field provider = InetAddress.class.getDeclaredField("impl");
    provider.setAccessible(true);
    Object addresses = provider.get(null);
    Field any = addresses.getClass().getDeclaredField("anyLocalAddress");
    any.setAccessible(true);
    any.set(addresses, InetAddress.getLoopbackAddress());

    Object rest = Arrays.copyOfRange(arguments, 1, arguments.length);
    Class.forName(arguments[0]).getMethod("main", String[].class).invoke(null, rest);
  }
}
