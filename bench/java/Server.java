import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.util.Map;
import java.util.TreeMap;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/** Tomcat on a port of the loopback interface, and a client that sends it that many requests. */
public class Server extends HttpServlet {
    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        Map<String, Integer> stock = new TreeMap<>();
        for (int i = 0; i < 100; i++) stock.put(request.getParameter("item") + i * 7919 % 101, i);
        response.setContentType("text/html");
        for (Map.Entry<String, Integer> entry : stock.entrySet())
            response.getWriter().printf("<li>%s: %d</li>%n", entry.getKey(), entry.getValue());
    }

    public static void main(String[] words) throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "stock", new Server());
        context.addServletMappingDecoded("/stock", "stock");
        tomcat.start();
        String address = "http://127.0.0.1:" + tomcat.getConnector().getLocalPort() + "/stock?item=";
        for (int i = Integer.parseInt(words[0]); i > 0; i--)
            try (InputStream page = new URL(address + i).openStream()) { page.readAllBytes(); }
        System.exit(0);
    }
}
