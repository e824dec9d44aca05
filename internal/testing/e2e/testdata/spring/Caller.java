import java.util.Map;
import org.springframework.http.MediaType;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestClientResponseException;
import org.springframework.web.client.RestTemplate;

/** Calls a server as Spring applications do, for spring_test.go. */
public final class Caller {
    private static final Map<String, Class<?>> TYPES =
            Map.of("Long", Long.class, "long", long.class, "String", String.class, "Map", Map.class);

    private Caller() {
    }

    /** Takes calls as "WAY TYPE URL", and prints a line for each: the value, or the failure. */
    public static void main(String[] calls) {
        for (String call : calls) {
            String[] words = call.split(" ");
            try {
                System.out.println(send(words[0], TYPES.get(words[1]), words[2]));
            } catch (RestClientResponseException e) {
                System.out.println(e.getClass().getSimpleName() + " " + e.getResponseBodyAsString());
            } catch (RuntimeException e) {
                System.out.println(e.getClass().getSimpleName());
            }
        }
    }

    private static Object send(String way, Class<?> type, String url) {
        switch (way) {
            case "RestTemplate.get":
                return new RestTemplate().getForObject(url, type);
            case "RestTemplate.post":
                return new RestTemplate().postForEntity(url, null, type).getBody();
            case "RestClient.get":
                return RestClient.create().get().uri(url).retrieve().body(type);
            case "RestClient.getJSON":
                return RestClient.create().get().uri(url).accept(MediaType.APPLICATION_JSON).retrieve().body(type);
            case "RestClient.postJSON":
                return RestClient.create().post().uri(url).accept(MediaType.APPLICATION_JSON).retrieve().body(type);
            default:
                throw new IllegalArgumentException(way);
        }
    }
}
